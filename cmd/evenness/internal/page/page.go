// Package page lays results out as tables and pictures: in a terminal, in
// Markdown, or as one HTML file that needs no script and no network.
package page

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/internal/chart"
)

// Page is a report. All its strings are plain text.
type Page struct {
	Title    string
	Notes    []string // paragraphs under the title
	Tables   []Table
	Charts   []chart.Chart
	Heatmaps []Heatmap
	Examples []Example
	Photos   []PhotoExample
}

// Table has a column of names, and then columns of numbers.
type Table struct {
	Title, Note string
	Header      []string
	Rows        [][]string
}

// Example is a query with its nearest neighbours.
type Example struct {
	Title      string
	Query      Item
	Neighbours []Item
}

// Item is a row of an [Example].
type Item struct {
	Name, Label, Text string
	Distance          float32
	Relevant          bool
}

// PhotoExample is an image with its nearest neighbours under several metrics.
type PhotoExample struct {
	Title  string
	Query  Photo
	Strips []Strip
}

// Strip is the neighbours under one metric, of which so many are Right.
type Strip struct {
	Name   string
	Right  int
	Photos []Photo
}

// Photo is an [Item] that is an image. The page has its Thumbnail, and not its Path.
type Photo struct {
	Item
	Path      string
	Thumbnail template.URL
}

//go:embed page.html
var source string

// HTML writes the whole page.
func (p *Page) HTML(w io.Writer) error {
	layout, err := template.New("page").Parse(source)
	if err != nil {
		return err
	}
	return layout.Execute(w, p)
}

// Text writes the notes and the tables for a terminal.
func (p *Page) Text(w io.Writer) {
	for _, note := range p.Notes {
		fmt.Fprintln(w, term.Escape(note))
	}
	for _, t := range p.Tables {
		fmt.Fprintf(w, "\n%s\n", term.Escape(t.Title))
		table := term.NewTable("l", t.Header...)
		for _, row := range t.Rows {
			table.Add(row...)
		}
		table.Print(w)
		if t.Note != "" {
			fmt.Fprintln(w, term.Escape(t.Note))
		}
	}
}

// markup matches what Markdown, or its common extensions, could take for more than text.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~$]")

func markdown(text string) string { return markup.ReplaceAllString(term.Escape(text), `\$0`) }

// Markdown writes the notes and the tables.
func (p *Page) Markdown(w io.Writer) {
	line := func(cells []string) {
		for _, cell := range cells {
			fmt.Fprintf(w, "| %s ", markdown(cell))
		}
		fmt.Fprintln(w, "|")
	}
	for _, note := range p.Notes {
		fmt.Fprintln(w, markdown(note))
	}
	for _, t := range p.Tables {
		fmt.Fprintf(w, "\n**%s**\n\n", markdown(t.Title))
		line(t.Header)
		fmt.Fprintf(w, "|---|%s\n", strings.Repeat("--:|", len(t.Header)-1))
		for _, row := range t.Rows {
			line(row)
		}
		if t.Note != "" {
			fmt.Fprintf(w, "\n%s\n", markdown(t.Note))
		}
	}
}
