package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const shops = `id,name,street,phone
=a,Corner Bakery,12 Mill Road,+44 555 0101
b,Harbour Books,3 Quay Street,+44 555 0177
c,CORNER BAKERY LTD,12 Mill Rd,+445550101
d,"=HYPERLINK(""x"")",48 Park Lane,+44 555 0342
e,Harbour Boots,9 Quay Street,
`

func readCSV(t *testing.T, path string) [][]string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestMatchWritesTheUsersRowsAsText(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.csv")
	stdout, _ := mustRun(t, "match", writeFile(t, "shops.csv", shops), "-o", out, "--explain",
		"--truth", writeFile(t, "truth.csv", "id,shop\nc,1\nb,2\n=a,1\nd,3\ne,2\n"))
	rows := readCSV(t, out)
	want := "[[id name street phone cluster probability matches why] '=a 1 c '=HYPERLINK(\"x\")]"
	if got := fmt.Sprint([]any{rows[0], rows[1][0], rows[3][4], rows[1][6], rows[4][1]}); got != want ||
		!strings.Contains(rows[1][7], "same: phone") || !strings.Contains(stdout, "Precision 100.0") {
		t.Errorf("got %q, and\n%s", rows, stdout)
	}
}

func TestMatchReadsItsOwnListForReview(t *testing.T) {
	var withoutIDs string
	for line := range strings.Lines(shops) {
		withoutIDs += line[strings.Index(line, ",")+1:]
	}
	for _, text := range []string{shops, withoutIDs} {
		file, review := writeFile(t, "shops.csv", text), filepath.Join(t.TempDir(), "unsure.csv")
		var before, blank, after struct{ Clusters []int }
		runJSON(t, &before, "match", file, "--review", review)
		runJSON(t, &blank, "match", file, "--pairs", review)
		rows := readCSV(t, review)
		at := slices.IndexFunc(rows, func(row []string) bool { return strings.HasPrefix(row[5], "Harbour Boots") })
		rows[at][2] = "no"
		var judged strings.Builder
		if err := csv.NewWriter(&judged).WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		review = writeFile(t, "judged.csv", judged.String())
		runJSON(t, &after, "match", file, "--pairs", review)
		if before.Clusters[4] != 2 || blank.Clusters[4] != 2 || after.Clusters[4] == 2 {
			t.Errorf("the clusters were %v, then %v, then %v", before, blank, after)
		}
		mustFail(t, 1, "may hold verdicts", "match", file, "--review", review)
	}
}

func TestMatchLinksTwoFilesByTheirIDs(t *testing.T) {
	ours, model := writeFile(t, "ours.csv", shops), filepath.Join(t.TempDir(), "model")
	theirs := writeFile(t, "theirs.tsv", "Phone\tName\tID\n+44 555 0101\tCorner bakery\tx\n7\tForge\ty\n8\tInn\tz\n")
	var all, single struct {
		Matches []struct{ Left, Right string }
	}
	runJSON(t, &all, "match", ours, theirs, "--save", model)
	runJSON(t, &single, "match", ours, theirs, "--model", model, "--one-to-one")
	if fmt.Sprint(all, single) != "{[{=a x} {c x}]} {[{=a x}]}" {
		t.Errorf("got %v and %v", all, single)
	}
	mustFail(t, 2, "name it once", "match", ours, ours)
	mustFail(t, 2, "would be overwritten", "match", ours, "-o", ours)
}

func TestMatchTakesNamesThatOneFileHas(t *testing.T) {
	ours := writeFile(t, "ours.csv", "name,ref,note\nCorner Bakery,a,x\nHarbour Books,b,y\n")
	theirs := writeFile(t, "theirs.csv", "shop,code\nThe Forge,p\nCorner bakery,q\n")
	for _, flags := range [][]string{{"--ignore", "note"}, {"--columns", "name,shop"}} {
		var got struct {
			Columns []struct{ Left, Right []string }
			Matches []struct{ Left, Right string }
		}
		runJSON(t, &got, append([]string{"match", ours, theirs, "--id", "ref,code"}, flags...)...)
		if fmt.Sprint(got) != "{[{[name] [shop]}] [{a q}]}" {
			t.Errorf("%v: got %v", flags, got)
		}
	}
	mustFail(t, 1, "names no column", "match", ours, theirs, "--ignore", "nothing")
}

func TestASavedMatcherComparesItsOwnColumns(t *testing.T) {
	model := filepath.Join(t.TempDir(), "model")
	mustRun(t, "match", writeFile(t, "old.csv", "tax_id,name\nk1,Ann Lee\nk1,Ann Lee\nq7,Bob\n"), "--save", model)
	mustRun(t, "match", writeFile(t, "new.csv", "tax_id,name,age\nz4,Cy,3\nk9,Di,4\n"), "--model", model)
	mustFail(t, 1, `"tax_id", which it lacks`, "match", writeFile(t, "few.csv", "name\nCy\n"), "--model", model)
}

func TestMatchReadsPairsAsTheyComeBack(t *testing.T) {
	const rows = "id,name\n%s,Ann Lee\n%s,Bob Ray\n%s,Cy Young\n"
	const review = "left;right;match;probability;left_record;right_record;why\r\n" +
		"1;2;TRUE;0,5;a;b;c\r\n1;3;;0,5;a;b;c\r\n"
	for _, ids := range [][]any{{"001", "002", "003"}, {"", "b", "c"}} {
		file, pairs := writeFile(t, "rows.csv", fmt.Sprintf(rows, ids...)), writeFile(t, "pairs.csv", review)
		var got struct{ Clusters []int }
		runJSON(t, &got, "match", file, "--pairs", pairs, "--first-row", "0")
		if fmt.Sprint(got) != "{[1 1 2]}" {
			t.Errorf("%q: got %v", ids, got)
		}
	}
	file := writeFile(t, "shops.csv", shops)
	for _, verdict := range []string{"", "0"} {
		var got struct {
			Matches []struct{ Left, Right string }
		}
		pairs := writeFile(t, "pairs.csv", "left,right,match\n'=a,c,\nb,d,"+verdict+"\n")
		runJSON(t, &got, "match", file, "--candidates", pairs)
		if fmt.Sprint(got) != "{[{=a c}]}" {
			t.Errorf("of the candidates, got %v", got)
		}
	}
	_, stderr := mustRun(t, "match", file, "--pairs", writeFile(t, "yes.csv", "b,d,1\n"),
		"--pairs", writeFile(t, "no.csv", "d,b,0\n"))
	if !strings.Contains(stderr, `contradict them: 1; the first is on "b" and "d"`) {
		t.Errorf("the warnings are %s", stderr)
	}
}

func TestMatchOverwritesAnEmptyListForReview(t *testing.T) {
	file, review := writeFile(t, "one.csv", "name,town\nAnn,Ely\n"), filepath.Join(t.TempDir(), "unsure.csv")
	mustRun(t, "match", file, "--review", review)
	mustRun(t, "match", file, "--review", review)
	if rows := readCSV(t, review); len(rows) != 1 {
		t.Errorf("got %q", rows)
	}
}

func TestTrueClustersMayGoByRowNumber(t *testing.T) {
	file := writeFile(t, "rows.csv", "name,town\nAnn Lee,Ely\nAnn Lee,Ely\nBob Ray,Derby\n")
	for _, truth := range []string{"row,who\n3,b\n1,a\n2,a\n", "who,row\nb,2\na,0\na,1\n"} {
		var got struct{ F1 float64 }
		runJSON(t, &got, "match", file, "--truth", writeFile(t, "truth.csv", truth))
		if got.F1 != 1 {
			t.Errorf("%q: F1 is %v", truth, got.F1)
		}
	}
}

func TestTheThresholdOfEvalSuitsASearch(t *testing.T) {
	// Each point has its twin at 0.1, or for a few at 1.3, and another point at 1.
	rows := "label,x,y\n"
	for i := range 300 {
		rows += fmt.Sprintf("p%d,%d,0\np%[1]d,%[2]d,%v\n", i, i*7%300, []float64{1.3, 0.1}[min(i%10, 1)])
	}
	var got struct{ Threshold float64 }
	runJSON(t, &got, "eval", writeFile(t, "points.csv", rows), "--columns", "x,y")
	if got.Threshold < 0.1 || got.Threshold >= 1 {
		t.Errorf("the threshold is %v", got.Threshold)
	}
}
