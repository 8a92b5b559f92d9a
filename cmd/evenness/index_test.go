package main

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/dml/collection"
)

func idsOf(answer answerJSON) (ids []string) {
	for _, n := range answer.Neighbours {
		ids = append(ids, n.ID)
	}
	return ids
}

func TestIndexFindsWhatSearchDoes(t *testing.T) {
	for _, contents := range []string{signalCSV(1, 0, "a", "b", "c"), drinksTSV} {
		train := writeFile(t, "train", contents)
		model, dir, queries := train+".model", train+".index", writeFile(t, "queries", contents)
		mustRun(t, "fit", train, "-o", model, "--components", "2", "--steps", "3", "--blend", "0.5")
		mustRun(t, "index", "add", dir, train, "--model", model)
		var got searchJSON
		var want searchJSON
		runJSON(t, &got, "index", "search", dir, queries, "-k", "3", "--threshold", "0.9")
		runJSON(t, &want, "search", queries, "--model", model, "--gallery", train, "-k", "3", "--threshold", "0.9")
		same := func(a, b hitJSON) bool { return math.Abs(float64(a.Distance-b.Distance)) < 1e-6 }
		for i, q := range want.Queries {
			hits := got.Queries[i].Neighbours
			if !slices.EqualFunc(hits, q.Neighbours, same) || hits[0].Distance != 0 || hits[0].Text != q.Text {
				t.Fatalf("query %d finds %+v, want %+v", i, hits, q.Neighbours)
			}
		}
	}
}

func TestIndexAddsReplacesFiltersAndDeletes(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "points")
	expect := func(want string, args ...string) {
		t.Helper()
		got, _ := mustRun(t, slices.Concat([]string{"index"}, args, []string{"--json"})...)
		if strings.TrimSpace(got) != want {
			t.Errorf("%q prints %s, want %s", args, got, want)
		}
	}
	finds := func(want string, flags ...string) {
		t.Helper()
		var got searchJSON
		runJSON(t, &got, append([]string{"index", "search", dir, "--query", "0,0"}, flags...)...)
		if ids := strings.Join(idsOf(got.Queries[0]), " "); ids != want {
			t.Errorf("%q finds %q, want %q", flags, ids, want)
		}
	}
	first := writeFile(t, "a.csv", "id,label,x,y,team,year\np,cat,0,0,eu,2020\nq,dog,3,4,us,2021\nr,cat,0,6,us,2020\n")
	expect(`{"added":3,"replaced":0,"unchanged":0,"removed":0,"items":3}`, "add", dir, first, "--meta", "team,year")
	finds("q r", "--where", "team=us")
	finds("r", "--where", "team=us", "--where", "year=2020")
	finds("p r", "--where-label", "cat", "--exact")
	finds("p q", "--threshold", "5")
	finds("p", "--threshold", "0")
	second := `{"id":"r","vector":[1,0],"team":"eu"}` + "\n" + `{"id":"s","vector":[2,0],"team":"eu"}` + "\n"
	stdout, stderr, _ := runWithInput(t, second, "index", "add", dir, "-", "--meta", "team")
	if !strings.HasPrefix(stdout, "Added 1 and replaced 1") {
		t.Errorf("from standard input: %s%s", stdout, stderr)
	}
	expect(`{"deleted":1,"missing":["z"],"items":3}`, "delete", dir, "p", "z", "--compact")
	finds("r s", "--where", "team=eu")
	_, stderr = mustRun(t, "index", "add", dir, writeFile(t, "c.csv", "x,y\n9,9\n8,8\n"))
	if !strings.Contains(stderr, "numbered 1 to 2") {
		t.Errorf("no notice in %q", stderr)
	}
	var info indexInfoJSON
	runJSON(t, &info, "index", "info", dir)
	if info != (indexInfoJSON{Items: 5, Width: 2, Exact: true, Recall: 1, Bytes: info.Bytes}) {
		t.Errorf("%+v", info)
	}
	stdout, _ = mustRun(t, "index", "search", dir, "--query", "3 3", "-k", "1")
	if got := strings.Join(strings.Fields(stdout), " "); got != "query 1: 3 3 rank distance id label 1 1.0000 q dog" {
		t.Error(stdout)
	}
}

func TestIndexTradesEffortForRecallInALargeCollection(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	file := func(n int) string {
		var rows strings.Builder
		for range n {
			fmt.Fprintf(&rows, "%d,%d,%d,%d\n", r.IntN(999), r.IntN(999), r.IntN(999), r.IntN(999))
		}
		return writeFile(t, "rows.csv", rows.String())
	}
	dir, queries := filepath.Join(t.TempDir(), "large"), file(20)
	mustRun(t, "index", "add", dir, file(20_000))
	var usual, hasty indexInfoJSON
	runJSON(t, &usual, "index", "info", dir)
	runJSON(t, &hasty, "index", "info", dir, "--effort", "0.001")
	if usual.Exact || usual.Cells == 0 || usual.Recall < 0.95 || hasty.Recall > 0.9 {
		t.Errorf("%+v, and with little effort %+v", usual, hasty)
	}
	exact, _ := mustRun(t, "index", "search", dir, queries, "--exact")
	least, _ := mustRun(t, "index", "search", dir, queries, "--effort", "0.001")
	most, _ := mustRun(t, "index", "search", dir, queries, "--effort", "10")
	if least == exact || most != exact {
		t.Error("more effort does not lead to the exact results")
	}
}

func TestIndexRefusesBadInputAndLosesNothing(t *testing.T) {
	train, model := metricFor(t, signalCSV(1, 0, "a", "b"), 2)
	texts, other := metricFor(t, drinksTSV, 2)
	dir := filepath.Join(t.TempDir(), "new")
	mustFail(t, 1, "holds no collection", "index", "info", dir)
	mustFail(t, 1, "holds no collection", "index", "delete", dir, "a")
	mustFail(t, 2, "needs --model", "index", "add", dir, texts)
	mustFail(t, 1, "no such file", "index", "add", dir, train+".absent", "--model", model)
	mustFail(t, 1, `--meta "team" names no column`, "index", "add", dir, train, "--model", model, "--meta", "team")
	if _, err := os.Stat(dir); err == nil {
		t.Error("a failure made the folder")
	}
	mustRun(t, "index", "add", dir, train, "--model", model)
	gap := writeFile(t, "gap.csv", "w,x,y,z\n1,2,3,4\n1,,3,4\n")
	mustRun(t, "index", "search", dir, gap)
	mustFail(t, 1, "it has another model", "index", "add", dir, texts, "--model", other)
	mustFail(t, 2, "needs 4 numbers", "index", "search", dir, "--query", "1,2")
	mustFail(t, 2, "KEY=VALUE", "index", "search", dir, train, "--where", "team")
	mustFail(t, 2, "positive", "index", "search", dir, train, "--effort", "0")
	mustFail(t, 1, "goes after --query", "index", "search", dir, "green tea")

	c, err := collection.Open(dir, collection.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	mustFail(t, 1, "open for writing elsewhere", "index", "delete", dir, "r0")
	mustRun(t, "index", "search", dir, gap, "--fill-missing")
	if c.Len() != 60 {
		t.Errorf("it has %d items", c.Len())
	}
}

func TestIndexReplacesOnlyWhatWasMeantAndRemembersColumns(t *testing.T) {
	_, model := metricFor(t, drinksTSV, 2)
	dir := filepath.Join(t.TempDir(), "drinks")
	add := func(want, contents string, flags ...string) {
		t.Helper()
		got, _ := mustRun(t, append([]string{"index", "add", dir, writeFile(t, "rows.csv", contents)}, flags...)...)
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q: %s", contents, got)
		}
	}
	add("Added 2 and replaced 0", ",text\n0,green tea\n1,black tea\n", "--model", model)
	add("Added 1 and replaced 0", ",text\n0,black coffee\n")
	add("Added 2 and replaced 0", "customer_id,text\n17,mint tea\n42,iced tea\n")
	add("Added 1 and replaced 0", "customer_id,text\n17,iced coffee\n")
	mustFail(t, 1, "gave the number 2", "index", "add", dir, writeFile(t, "own.csv", "id,text\n2,white tea\n"))
	add("Added 0 and replaced 1", "id,text\n2,white tea\n", "--replace")
	const orders = "order,kind,team,text\nt1,hot|tea,eu,green tea\nt2,hot,us,black coffee\n"
	add("Added 2 and replaced 0", orders, "--id", "order", "--label", "kind", "--meta", "team")
	add("Added 0 and replaced 2", orders, "--model", model)
	var got searchJSON
	runJSON(t, &got, "index", "search", dir, "--query", "tea", "--where", "team=eu", "--where-label", "tea")
	if ids := idsOf(got.Queries[0]); !slices.Equal(ids, []string{"t1"}) {
		t.Errorf("it finds %v", ids)
	}
}

func TestIndexRefusesFlagsThatWouldDoNothing(t *testing.T) {
	dir, rows := filepath.Join(t.TempDir(), "points"), writeFile(t, "rows.csv", "x,y\n1,5\n3,2\n")
	mustRun(t, "index", "add", dir, rows)
	for _, verb := range []string{"add", "search"} {
		mustFail(t, 2, "group", "index", verb, dir, rows, "--group", "x")
		mustFail(t, 2, "time", "index", verb, dir, rows, "--time", "x")
		mustFail(t, 2, "has no model", "index", verb, dir, rows, "--fill-missing")
	}
	mustFail(t, 2, "does nothing with --exact", "index", "search", dir, rows, "--exact", "--effort", "2")
	mustFail(t, 2, "does nothing with --query", "index", "search", dir, "--query", "1,2", "--ignore", "x")
}

func TestIndexRecoversWhatIsWhole(t *testing.T) {
	dir, rows := filepath.Join(t.TempDir(), "points"), writeFile(t, "rows.csv", "x,y\n1,5\n3,2\n")
	mustRun(t, "index", "add", dir, rows)
	path := filepath.Join(dir, "collection.data")
	whole, err := os.ReadFile(path)
	if err := errors.Join(err, os.Truncate(path, int64(len(whole)-1))); err != nil {
		t.Fatal(err)
	}
	mustFail(t, 1, "index recover", "index", "search", dir, rows)
	stdout, _ := mustRun(t, "index", "recover", dir, dir+"2", "--json")
	if strings.TrimSpace(stdout) != `{"items":1,"lost_bytes":1}` {
		t.Error(stdout)
	}
	mustRun(t, "index", "add", dir+"2", rows)
}
