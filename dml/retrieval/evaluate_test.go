package retrieval

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/mat"
)

// onLine returns points on a line. Each word of labels is a point's labels, a letter each.
func onLine(labels string, at ...float32) Set {
	set := Set{Rows: data.Dense(mat.FromSlice(len(at), 1, at))}
	for _, word := range strings.Fields(labels) {
		set.Labels = append(set.Labels, strings.Split(word, ""))
	}
	return set
}

func evaluate(t testing.TB, queries Set, gallery *Set, opts Options) *Report {
	t.Helper()
	report, err := Evaluate(t.Context(), queries, gallery, opts)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func checkScores(t *testing.T, name string, got, want Scores) {
	t.Helper()
	for i, rate := range got.rates() {
		w := *want.rates()[i]
		if got.Queries != want.Queries || math.IsNaN(*rate) != math.IsNaN(w) || math.Abs(*rate-w) > 1e-12 {
			t.Errorf("%s: %+v, want %+v", name, got, want)
			return
		}
	}
}

var undefined = Scores{0, math.NaN(), math.NaN(), math.NaN(), math.NaN(), math.NaN()}

func TestOneRankingByHand(t *testing.T) {
	// The ranking is miss, hit, hit, miss, miss, hit, and R = 3.
	gallery := onLine("b a a b b a", 1, 2, 3, 4, 5, 6)
	const mapAtR = (1./2 + 2./3) / 3
	for k, want := range map[int]Scores{
		1:  {1, 0, 0, 0, 2. / 3, mapAtR},
		4:  {1, 2. / 4, 1, 1. / 2, 2. / 3, mapAtR},
		20: {1, 3. / 20, 1, 1. / 2, 2. / 3, mapAtR},
	} {
		checkScores(t, strconv.Itoa(k), evaluate(t, onLine("a", 0), &gallery, Options{K: k}).All, want)
	}
}

func TestGroupsByHand(t *testing.T) {
	// With k = 1, the first two a's find each other, and the third finds a b.
	// One b finds the other, which finds an a. Both c's hit, and d is alone.
	set := onLine("a a a b b c c d", 0, 1, 10, 11, 13, 20, 21, 40)
	report := evaluate(t, set, nil, Options{K: 1, ClassCounts: map[string]int{"a": 5, "b": 3, "d": 2}})
	a := Scores{3, 2. / 3, 2. / 3, 2. / 3, 2. / 3, 2. / 3}
	b := Scores{2, .5, .5, .5, .5, .5}
	c := Scores{2, 1, 1, 1, 1, 1}
	same := func(queries int, rate float64) Scores { return Scores{queries, rate, rate, rate, rate, rate} }
	checkScores(t, "all", report.All, same(7, 5./7))
	checkScores(t, "head", report.Head, a)
	checkScores(t, "tail", report.Tail, same(4, 3./4))
	checkScores(t, "unseen", report.Unseen, c)
	checkScores(t, "macro", report.Macro, same(7, (2./3+.5+1)/3))
	if report.Skipped != 1 || len(report.Classes) != 3 {
		t.Fatalf("%+v", report)
	}
	for i, want := range []Class{{"a", 5, true, a}, {"b", 3, false, b}, {"c", 0, false, c}} {
		got := report.Classes[i]
		checkScores(t, want.Label, got.Scores, want.Scores)
		got.Scores = want.Scores
		if got != want {
			t.Errorf("class %d is %+v, want %+v", i, got, want)
		}
	}

	// The gallery's counts are 3, 2, 2 and 1. Half is reached at a 2, so both are head.
	report = evaluate(t, set, nil, Options{K: 1})
	checkScores(t, "head by the gallery", report.Head, report.All)
	checkScores(t, "tail by the gallery", report.Tail, undefined)
}

func TestNothingToScore(t *testing.T) {
	report := evaluate(t, onLine("a b c", 1, 2, 3), nil, Options{})
	checkScores(t, "all", report.All, undefined)
	checkScores(t, "macro", report.Macro, undefined)
	if report.Skipped != 3 || report.K != DefaultK {
		t.Errorf("%+v", report)
	}
}

// Rows have from none to three labels, with repeats, and distances often tie.
func TestEvaluateMatchesTheDefinitions(t *testing.T) {
	const n, k = 300, 7
	r := rand.New(rand.NewPCG(7, 8))
	points, labels := lattice(9, n, 8), make([][]string, n)
	for i := range labels {
		for range r.IntN(4) {
			labels[i] = append(labels[i], strconv.Itoa(int(math.Exp(5*r.Float64()))))
		}
	}
	var want Scores
	for i := range n {
		var ranks []float64 // of the relevant rows
		for at, neighbour := range naive(points, points.Row(i), n, i, squared64) {
			isShared := func(l string) bool { return slices.Contains(labels[neighbour.Row], l) }
			if slices.ContainsFunc(labels[i], isShared) {
				ranks = append(ranks, float64(at+1))
			}
		}
		relevant := float64(len(ranks))
		want.Queries += min(1, len(ranks))
		for before, rank := range ranks {
			if rank <= k {
				want.Precision += 1. / k
			}
			if rank <= k && before == 0 {
				want.Recall++
				want.MRR += 1 / rank
			}
			if rank <= relevant {
				want.RPrecision += 1 / relevant
				want.MAPAtR += float64(before+1) / rank / relevant
			}
		}
	}
	want = total{want, float64(want.Queries)}.mean()
	for name, rows := range storages {
		report := evaluate(t, Set{Rows: rows(points), Labels: labels}, nil, Options{K: k})
		checkScores(t, name, report.All, want)
		if report.Skipped != n-want.Queries || report.Head.Queries+report.Tail.Queries != want.Queries {
			t.Errorf("%s: %d skipped, %d head and %d tail",
				name, report.Skipped, report.Head.Queries, report.Tail.Queries)
		}
	}
}

func TestVote(t *testing.T) {
	labels := [][]string{{"rare"}, {"common"}, {"common"}, {"rare", "tag", "tag"}}
	for _, c := range []struct {
		neighbours []Neighbour
		want       []Candidate
	}{
		{nil, nil},
		{[]Neighbour{{0, 1}, {1, 1}, {2, 1}}, []Candidate{{"common", 2. / 3}, {"rare", 1. / 3}}},
		{[]Neighbour{{0, 1}, {1, 4}, {2, 4}}, []Candidate{{"rare", 2. / 3}, {"common", 1. / 3}}},
		{[]Neighbour{{0, 1}, {1, 2}, {2, 2}}, []Candidate{{"rare", .5}, {"common", .5}}},
		{[]Neighbour{{3, 0}, {0, 0}, {1, 1e-9}}, []Candidate{{"rare", 1}, {"tag", .5}}},
	} {
		if got := vote(c.neighbours, labels, len(c.neighbours)); !slices.Equal(got, c.want) {
			t.Errorf("%v: %v, want %v", c.neighbours, got, c.want)
		}
	}
}

// The sizes are those of the paper's hospital records, and of a few large classes.
func BenchmarkEvaluate(b *testing.B) {
	const n, words = 18_000, 7207
	r := rand.New(rand.NewPCG(1, 2))
	zipf := func(size int) int { return int(math.Pow(float64(size+1), r.Float64())) - 1 }
	texts := mat.NewCSR[float32](words)
	for range n {
		columns := make([]int32, 80)
		for j := range columns {
			columns[j] = int32(zipf(words))
		}
		slices.Sort(columns)
		columns = slices.Compact(columns)
		texts.AppendRow(columns, gaussian(r.Uint64(), 1, len(columns)).Data())
	}
	dense := data.Dense(gaussian(1, n, 200))
	for _, c := range []struct {
		name    string
		rows    data.Rows
		classes int
	}{{"dense", dense, 2833}, {"sparse", data.Sparse(texts), 2833}, {"dense", dense, 10}} {
		labels := make([]string, n)
		for i := range labels {
			labels[i] = strconv.Itoa(zipf(c.classes))
		}
		b.Run(c.name+"/classes="+strconv.Itoa(c.classes), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				evaluate(b, Set{Rows: c.rows, Labels: OneEach(labels)}, nil, Options{})
			}
		})
	}
}

func line(values ...float32) data.Rows { return data.Dense(mat.FromSlice(len(values), 1, values)) }

func TestOwnGroupIsLeftOut(t *testing.T) {
	// Each patient has two close rows. The nearest other patient has the other label.
	set := Set{Rows: line(0, 0.1, 1, 1.1, 3, 3.1), Labels: OneEach([]string{"a", "a", "b", "b", "a", "a"})}
	if r := evaluate(t, set, nil, Options{K: 1}); r.All.Precision != 1 {
		t.Fatalf("without groups, precision is %v", r.All.Precision)
	}
	set.Groups = []string{"ann", "ann", "bo", "bo", "cy", "cy"}
	r := evaluate(t, set, nil, Options{K: 3})
	precisionGap := math.Abs(r.All.Precision - 1.0/3)
	if r.Skipped != 2 || precisionGap > 1e-12 || r.All.RPrecision != 0 || math.Abs(r.Ceiling-2.0/3) > 1e-12 {
		t.Errorf("got %+v, with %d skipped and a ceiling of %v", r.All, r.Skipped, r.Ceiling)
	}
}

func TestSampleKeepsRareClassesAndEstimatesTheWhole(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var x []float32
	var labels []string
	for class, size := range []int{1500, 400, 12} {
		for range size {
			x, labels = append(x, float32(class)+float32(rng.NormFloat64())), append(labels, strconv.Itoa(class))
		}
	}
	for i := range 600 { // labels of one row each, which must not use up the sample
		x, labels = append(x, float32(100+i)), append(labels, strconv.Itoa(100+i))
	}
	set := Set{Rows: line(x...), Labels: OneEach(labels)}
	all := evaluate(t, set, nil, Options{Shallow: true})
	some := evaluate(t, set, nil, Options{Shallow: true, Sample: 400})
	rareGap := math.Abs(some.Classes[2].Precision - all.Classes[2].Precision)
	if some.All.Queries < 395 || some.All.Queries > 400 || some.Skipped != 600 ||
		some.Classes[2].Queries != 12 || rareGap > 1e-12 {
		t.Errorf("the sample has %d queries, and its rare class is %+v", some.All.Queries, some.Classes[2])
	}
	if math.Abs(some.All.Precision-all.All.Precision) > 0.03 {
		t.Errorf("the sample scores %v, and all the queries %v", some.All.Precision, all.All.Precision)
	}
}

func TestGainIsThePairedInterval(t *testing.T) {
	report := func(precisions ...float64) *Report {
		r := &Report{All: Scores{Queries: len(precisions), Precision: asm.Sum(precisions) / float64(len(precisions))}}
		for _, p := range precisions {
			r.Queries = append(r.Queries, Scores{Queries: 1, Precision: p})
		}
		return r
	}
	// The differences are 0.1, 0.3 and 0.5, whose standard deviation is 0.2.
	low, high := report(0.2, 0.9, 0.5).Gain(report(0.1, 0.6, 0))
	if margin := 1.96 * 0.2 / math.Sqrt(3); math.Abs(low-0.3+margin)+math.Abs(high-0.3-margin) > 1e-12 {
		t.Errorf("the interval is from %v to %v", low, high)
	}
}

func TestRowsTiedAtTheCutShareTheVote(t *testing.T) {
	labels := slices.Concat(slices.Repeat([]string{"x"}, 10), slices.Repeat([]string{"y"}, 40), []string{"z"})
	gallery := Set{Rows: line(append(slices.Repeat([]float32{2}, 50), 9)...), Labels: OneEach(labels)}
	votes, err := Votes(t.Context(), Set{Rows: line(1)}, gallery, SearchOptions{K: 5})
	if err != nil || len(votes[0]) != 2 || votes[0][0].Label != "y" || math.Abs(votes[0][0].Share-0.8) > 1e-9 {
		t.Errorf("got %v, %v", votes, err)
	}
}
