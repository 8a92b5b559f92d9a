package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
)

// benchRecords matches tables of made-up people, a tenth and the whole of a million.
func benchRecords(*peer) {
	source := dataPath("febrl/records.csv")
	if source == "" {
		return
	}
	w := newWorkshop()
	defer w.remove()
	columns := must(load.RecordsFile(source, data.ReadOptions{})).Texts
	fmt.Printf("%-36s%9s%9s\n", "match, on people like febrl's", "s", "MB")
	for _, n := range []int{100_000, 1_000_000} {
		writePeople(w.path("people.csv"), columns, n)
		command := exec.Command(w.path("evenness.exe"), "match", w.path("people.csv"), "--label", "person",
			"-o", w.path("clusters.csv"))
		command.Env = append(os.Environ(), "GOMAXPROCS=2")
		began := time.Now()
		_, scores, _ := strings.Cut(string(must(command.Output())), "Precision")
		scores, _, _ = strings.Cut(scores, "\n")
		fmt.Printf("%-36s%s%s  Precision%s\n", fmt.Sprint(n, " rows"), figure(time.Since(began).Seconds(), 1),
			figure(peakMegabytes(command.ProcessState), 0), scores)
	}
}

// writePeople writes n rows. Each person's cells are drawn from the columns, with new dates of birth and numbers.
// A person has 2.5 rows in the mean, and all but the first have three faults.
func writePeople(path string, columns []data.TextColumn, n int) {
	rows, header := [][]string{}, []string{}
	for _, c := range columns {
		header = append(header, c.Name)
	}
	for person := 0; len(rows) < n; person++ {
		var row []string
		for _, c := range columns[:len(columns)-2] {
			row = append(row, c.Values[rng.IntN(len(c.Values))])
		}
		born := time.Date(1900, 1, 1+rng.IntN(36500), 0, 0, 0, 0, time.UTC)
		row = append(row, born.Format("20060102"), strconv.Itoa(1e6+rng.IntN(9e6)), strconv.Itoa(person))
		rows = append(rows, row)
		for range []int{0, 0, 0, 0, 1, 1, 2, 3, 3, 5}[rng.IntN(10)] {
			other := slices.Clone(row)
			for range 3 {
				spoil(other[:len(columns)], columns)
			}
			rows = append(rows, other)
		}
	}
	rng.Shuffle(n, func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	f := must(os.Create(path))
	check(csv.NewWriter(f).WriteAll(slices.Insert(rows[:n], 0, append(header, "person"))))
	check(f.Close())
}

// spoil gives a row a gap, a wrong cell, swapped names or a typo.
func spoil(row []string, columns []data.TextColumn) {
	j := rng.IntN(len(row))
	switch fault, cell := rng.IntN(10), row[j]; {
	case fault == 0 || len(cell) < 2:
		row[j] = ""
	case fault < 3:
		row[j] = columns[j].Values[rng.IntN(len(columns[j].Values))]
	case fault == 3:
		row[0], row[1] = row[1], row[0]
	default:
		at := rng.IntN(len(cell) - 1)
		row[j] = cell[:at] + []string{"", cell[at+1:at+2] + cell[at:at+1], cell[:1]}[fault%3] + cell[at+1+fault%3%2:]
	}
}
