package main

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/asm"
)

func TestSearchFindsTheNearestEmbeddings(t *testing.T) {
	train, model := metricFor(t, signalCSV(1, 0, "a", "b", "c"), 3)
	test := writeFile(t, "test.csv", signalCSV(2, 0, "a", "b", "c"))
	gallery, _ := embedAndLoad(t, train, model, "z.csv")
	queries, _ := embedAndLoad(t, test, model, "z.csv")
	var got searchJSON
	runJSON(t, &got, "search", test, "--model", model, "--gallery", train, "-k", "1000")
	if len(got.Queries) != queries.Len() {
		t.Fatalf("%d answers", len(got.Queries))
	}
	for i, q := range got.Queries {
		if q.ID != queries.IDs[i] || len(q.Neighbours) != gallery.Len() {
			t.Fatalf("query %d is %+v", i, q)
		}
		for rank, n := range q.Neighbours {
			squared := asm.SquaredDistance(queries.Numbers.Row(i), gallery.Numbers.Row(n.Index))
			want := float32(math.Sqrt(float64(squared)))
			if n.Distance != want || n.Label != gallery.Labels[n.Index] ||
				n.Distance < q.Neighbours[max(rank-1, 0)].Distance {
				t.Fatalf("query %d has %+v at rank %d; its distance is %v", i, n, rank, want)
			}
		}
	}

	runJSON(t, &got, "search", train, "--model", model, "--gallery", train, "-k", "1")
	for i, q := range got.Queries {
		if q.Neighbours[0].Index == i {
			t.Errorf("row %d is its own neighbour", i)
		}
	}
}

func TestSearchTakesTypedText(t *testing.T) {
	_, model := metricFor(t, drinksTSV, 2)
	gallery := writeFile(t, "g.tsv",
		"coffee\troasted beans\nt\aea\tgreen \x1b[2J leaves"+strings.Repeat(" and so on", 50)+"\n")
	stdout, stderr := mustRun(t, "search", "--query", "Green leaves", "--model", model, "--gallery", gallery)
	lines := strings.Split(stdout, "\n")
	if len(lines) != 5 || lines[0] != "query 1: Green leaves" ||
		!strings.Contains(lines[2], `0.0000    2  t\aea   green \x1b[2J leaves`) ||
		!strings.HasSuffix(lines[2], "…") || !strings.HasSuffix(lines[3], "coffee  roasted beans") || stderr != "" {
		t.Errorf("got\n%s%s", stdout, stderr)
	}
	stdout, stderr = mustRun(t, "search", "--query", "xylophone", "--model", model, "--gallery", gallery)
	if strings.Contains(stdout, "NaN") || !strings.Contains(stderr, "no known word") {
		t.Errorf("got\n%s%s", stdout, stderr)
	}
}

func TestSearchTakesTypedNumbers(t *testing.T) {
	_, model := metricFor(t, signalCSV(1, 0, "a", "b"), 2)
	gallery := writeFile(t, "g.csv", "w,x,y,z\n4,0,0,0\n-1.5,2,30,0\n0,0,0,0\n")
	args := []string{"search", "--model", model, "--gallery", gallery, "--query"}
	for _, typed := range []string{"-1.5,2,30,0", " -1.5 2\t3e1 0", "[-1.5, 2, 30, 0]", "−1,5; 2; 30; 0"} {
		var got searchJSON
		runJSON(t, &got, append(args, typed)...)
		if n := got.Queries[0].Neighbours[0]; n.Index != 1 || n.Distance > 1e-5 {
			t.Errorf("%q finds %+v", typed, n)
		}
	}
	for typed, want := range map[string]string{
		"1,2,3": "needs 4 numbers, not 3", "green tea": `"green" is not a number`,
		"1,2,3,1e99": "too large", " ": "empty",
	} {
		mustFail(t, 2, want, append(args, typed)...)
	}
	mustRun(t, append(args, "1,,3,4")...)
}

func TestSearchReusesEmbeddings(t *testing.T) {
	train, model := metricFor(t, signalCSV(1, 0, "a", "b", "c"), 3)
	args := []string{"search", "--query", "4,1,2,3", "--model", model}
	want, _ := mustRun(t, append(args, "--gallery", train)...)
	for _, format := range []string{".npy", ".csv", ".jsonl"} {
		mustRun(t, "embed", train, "--model", model, "-o", train+format)
		flags := []string{"--embedded", train + format}
		if format == ".npy" {
			flags = append(flags, "--gallery", train)
		}
		if got, _ := mustRun(t, slices.Concat(args, flags)...); got != want {
			t.Errorf("from %s:\n%s\nwant\n%s", format, got, want)
		}
	}
	written, _ := os.ReadFile(train + ".csv")
	moved := regexp.MustCompile(`(?m)^(.*),(.*)$`).ReplaceAllString(string(written), "$2,$1")
	if got, _ := mustRun(t, append(args, "--embedded", writeFile(t, "moved.csv", moved))...); got != want {
		t.Errorf("with the last column first:\n%s\nwant\n%s", got, want)
	}
	other := writeFile(t, "other.csv", signalCSV(2, 0, "a", "b", "c"))
	short := writeFile(t, "short.csv", "w,x,y,z\n1,2,3,4\n")
	mustFail(t, 1, "is not this model's embedding of", append(args, "--gallery", other, "--embedded", train+".npy")...)
	mustFail(t, 1, "has 60 embeddings", append(args, "--gallery", short, "--embedded", train+".npy")...)
	mustFail(t, 1, "goes in --embedded", append(args, "--gallery", train+".npy")...)
	mustFail(t, 1, "give raw rows as --gallery", append(args, "--embedded", train)...)
}

func TestSearchWarnsOfEmbeddingsAsWideAsTheFeatures(t *testing.T) {
	train, model := metricFor(t, signalCSV(1, 0, "a", "b"), 4)
	mustRun(t, "embed", train, "--model", model, "-o", train+".npy")
	_, stderr := mustRun(t, "search", train, "--model", model, "--gallery", train+".npy")
	if !strings.Contains(stderr, "give it as --embedded") {
		t.Errorf("no warning in %q", stderr)
	}
	mustFail(t, 1, "give raw rows as --gallery", "search", train, "--model", model, "--embedded", train)
}

func TestSearchRefusesBadUsage(t *testing.T) {
	train, model := metricFor(t, drinksTSV, 2)
	mustFail(t, 2, "either a file of queries or --query", "search", "--model", model, "--gallery", train)
	mustFail(t, 2, "either a file of queries or --query", "search", train,
		"--query", "tea", "--model", model, "--gallery", train)
	mustFail(t, 2, "--gallery FILE", "search", train, "--model", model)
	mustFail(t, 1, "goes after --query", "search", "green tea", "--model", model, "--gallery", train)
}

func TestSearchRefusesEmbeddingsOfAnythingElse(t *testing.T) {
	contents := signalCSV(1, 0, "a", "b", "c")
	train, model := metricFor(t, contents, 3)
	_, other := metricFor(t, signalCSV(2, 0, "a", "b", "c"), 3)
	lines := strings.SplitAfter(contents, "\n")
	lines[7], lines[8] = lines[8], lines[7]
	swapped := writeFile(t, "swapped.csv", strings.Join(lines, ""))
	relabelled := writeFile(t, "relabelled.csv",
		strings.ReplaceAll(strings.ReplaceAll(contents, "\n", "\r\n"), "r1", "new"))
	for _, format := range []string{".npy", ".csv", ".jsonl"} {
		z, stale := train+format, train+".stale"+format
		args := []string{"search", "--query", "4,1,2,3", "--embedded", z, "--model"}
		mustRun(t, "embed", train, "--model", model, "-o", z)
		_, stderr := mustRun(t, append(args, model, "--gallery", relabelled)...)
		if strings.Contains(stderr, "no record") {
			t.Error(stderr)
		}
		mustFail(t, 1, "of another model", append(args, other)...)
		mustFail(t, 1, "of other rows", append(args, model, "--gallery", swapped)...)

		mustRun(t, "embed", swapped, "--model", model, "-o", stale)
		if err := os.Rename(stale, z); err != nil {
			t.Fatal(err)
		}
		mustFail(t, 1, "has changed since it was written", append(args, model)...)
		if err := os.Remove(z + ".source.json"); err != nil {
			t.Fatal(err)
		}
		if _, stderr := mustRun(t, append(args, model)...); !strings.Contains(stderr, "has no record") {
			t.Errorf("no notice in %q", stderr)
		}
		mustFail(t, 1, "train: line 8; embed the rows again", append(args, model, "--gallery", train)...)
	}
}

func TestSearchLeavesOutBlanksAndTheModelsGroups(t *testing.T) {
	train := writeFile(t, "train.csv",
		"label,who,text\na,p,late card\na,q,lost card\nb,r,shut account\nb,s,close account\n")
	rows := writeFile(t, "rows.csv", "id,who,text\nw,p,late card\nx,p,lost card\ny,q,\nz,r, \nv,s,close account\n")
	model, embedded := train+".model", rows+".jsonl"
	mustRun(t, "fit", train, "--group", "who", "-o", model, "--steps", "2", "--check=false")
	mustRun(t, "embed", rows, "--model", model, "-o", embedded)
	queries := writeFile(t, "queries.csv", "who,text\np,late card\nq,\n")
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{rows, "--gallery", rows, "--model", model}, "[v] [v] [] [] [w x]"},
		{[]string{rows, "--gallery", rows, "--embedded", embedded, "--model", model}, "[v] [v] [] [] [w x]"},
		{[]string{rows, "--gallery", rows, "--group", "who"}, "[] [] [] [] []"},
		{[]string{queries, "--gallery", rows, "--embedded", embedded, "--model", model}, "[v] []"},
		{[]string{queries, "--embedded", embedded, "--model", model}, "[v w x] []"},
	} {
		var found rankedJSON
		runJSON(t, &found, append([]string{"search"}, c.args...)...)
		var lists []string
		for _, result := range found.Results {
			var ids []string
			for _, n := range result.Neighbours {
				ids = append(ids, n.ID)
			}
			slices.Sort(ids)
			lists = append(lists, fmt.Sprint(ids))
		}
		if got := strings.Join(lists, " "); got != c.want {
			t.Errorf("%q: %s, want %s", c.args, got, c.want)
		}
	}
}

func TestSearchReadsPlainLinesWhole(t *testing.T) {
	lines := writeFile(t, "lines.txt", "late card, thank you\nlost pin, thank you\nshut account, thank you\n")
	var found struct{ Results []struct{ Text string } }
	runJSON(t, &found, "search", lines, "--gallery", lines)
	if len(found.Results) != 3 || found.Results[1].Text != "lost pin, thank you" {
		t.Errorf("%+v", found)
	}
}
