package main

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"os"
	"path/filepath"

	"github.com/evenness/evenness/internal/atomicfile"
	"github.com/evenness/evenness/internal/chart"
)

//go:embed figure.svg.tmpl
var figureSource string

// figures are the pictures of docs/numerics/figures. Each function runs its experiment afresh.
var figures = []struct {
	name    string
	measure func() chart.Chart
}{
	{"gemm", gemmStages},
	{"jacobi", jacobiConvergence},
	{"qr", qrConvergence},
	{"accuracy", eigenvalueAccuracy},
	{"differences", differenceErrors},
	{"spectrum", flatteningSpectrum},
	{"collapse", collapsingEmbeddings},
}

func drawFigures(*peer) {
	colours := []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#555555"}
	layout := must(template.New("figure").Funcs(template.FuncMap{
		"colour": func(i int) string { return colours[i] },
		"legend": func(i int) int { return 16 + 17*i },
	}).Parse(figureSource))
	must(os.Stat("docs/numerics/figures")) // before any long experiment
	for _, f := range figures {
		// The last needs real data, and takes half an hour.
		if *only != f.name && (*only != "" || f.name == "collapse") {
			continue
		}
		c, path := f.measure(), filepath.Join("docs", "numerics", "figures", f.name+".svg")
		check(atomicfile.Write(path, func(w io.Writer) error { return layout.Execute(w, c) }))
		fmt.Println(path)
		for _, s := range c.Series {
			fmt.Printf("  %-28s%.3g\n", s.Name, s.Y)
		}
	}
}

// counted returns the series whose x runs over whole numbers from first.
func counted(name string, first int, y []float64) chart.Series {
	s := chart.Series{Name: name, Y: y}
	for i := range y {
		s.X = append(s.X, float64(first+i))
	}
	return s
}
