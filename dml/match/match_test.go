package match

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/transformer"
	"github.com/evenness/evenness/internal/fault"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func table(header string, rows ...[]string) *data.Table {
	t := tableOf(strings.Split(header, ","))
	for _, row := range rows {
		for j := range t.Texts {
			t.Texts[j].Values = append(t.Texts[j].Values, row[j])
		}
	}
	return t
}

func lines(text ...string) (rows [][]string) {
	for _, line := range text {
		rows = append(rows, strings.Split(line, ","))
	}
	return rows
}

const header = "first,last,street,state,born,phone"

// people returns the rows of n different people.
func people(n int, seed uint64) (rows [][]string) {
	rng := rand.New(rand.NewPCG(seed, 1))
	word := func(syllables int) (s string) {
		for range syllables {
			s += string("bdfgklmnprst"[rng.IntN(12)]) + string("aeiou"[rng.IntN(5)])
		}
		return s
	}
	for range n {
		rows = append(rows, []string{word(2), word(3), fmt.Sprint(1+rng.IntN(99), " ", word(3), " road"),
			[]string{"nsw", "vic", "qld"}[rng.IntN(3)],
			fmt.Sprintf("%d-%02d-%02d", 1940+rng.IntN(60), 1+rng.IntN(12), 1+rng.IntN(28)),
			strconv.Itoa(1e8 + rng.IntN(9e8))})
	}
	return rows
}

// spoiled returns a copy of a row with a typo, and with one of some other faults.
func spoiled(row []string, fault int) []string {
	row = slices.Clone(row)
	row[1] = row[1][:2] + row[1][3:]
	switch fault % 4 {
	case 0:
		row[0], row[1] = row[1], row[0]
	case 1:
		row[4], row[5] = "", "N/A"
	case 2:
		row[2] = strings.ToUpper(strings.ReplaceAll(row[2], " road", "rd."))
	case 3:
		row[2] = "7 new street"
	}
	return row
}

// withDuplicates returns n people, then a spoiled copy of each of the first few, and each row's person.
func withDuplicates(n, copies int) (rows [][]string, truth []string) {
	rows = people(n, 1)
	for i := range n + copies {
		truth = append(truth, strconv.Itoa(i%n))
		if i >= n {
			rows = append(rows, spoiled(rows[i-n], i))
		}
	}
	return rows, truth
}

func find(t *testing.T, left, right *data.Table, opts Options) *Result {
	t.Helper()
	r, err := Find(t.Context(), left, right, opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestDuplicatesAreFoundHoweverManyThereAre(t *testing.T) {
	for _, size := range [][2]int{{300, 0}, {300, 1}, {300, 30}, {150, 150}, {4, 2}} {
		rows, truth := withDuplicates(size[0], size[1])
		r := find(t, table(header, rows...), nil, Options{})
		if s := r.ScoreClusters(truth); slices.Max(r.Clusters) != size[0] || size[1] > 0 && s.F1 != 1 || s.Missed != 0 {
			t.Errorf("%v: %d clusters, with %+v", size, slices.Max(r.Clusters), s)
		}
	}
}

func TestAColumnOnWhichMatchesDisagreeCountsForLess(t *testing.T) {
	rows, truth := withDuplicates(200, 100)
	for i, other := range people(len(rows), 9) {
		rows[i] = append(rows[i], other[2])
	}
	r := find(t, table(header+",entered at", rows...), nil, Options{})
	strictness := r.Matcher.saved.Strictness
	if strictness[6] > 0.5 || strictness[1] < 1 || r.ScoreClusters(truth).F1 < 0.99 {
		t.Errorf("the strictness is %v, and the scores %+v", strictness, r.ScoreClusters(truth))
	}
}

func TestGapsAndCommonValuesAreNoEvidence(t *testing.T) {
	rows := append(lines(",,,,,", "NA,,,,?,", ",,,nsw,,", ",,,nsw,,", "Zoë,Quix,,,,", "zoe,QUIX,,,,"),
		people(200, 1)...)
	r := find(t, table(header, rows...), nil, Options{})
	if want := []int{1, 2, 3, 4, 5, 5, 6}; !slices.Equal(r.Clusters[:7], want) {
		t.Errorf("the clusters begin %v, want %v", r.Clusters[:7], want)
	}
	if why := r.Explain(4, 5); why[1].Verdict != "same" || why[2].Verdict != "missing" || why[2].Weight != 0 {
		t.Errorf("the reasons are %+v", why)
	}
}

func TestARareValueWeighsMoreAndNearValuesAgreeMore(t *testing.T) {
	rows := append(lines("a,Quix,,nsw,1970-05-19,", "b,Quix,,nsw,1970-06-02,", "c,Quix,,nsw,1991-05-27,"),
		people(300, 1)...)
	r := find(t, table(header, rows...), nil, Options{})
	near, far := r.Explain(0, 1), r.Explain(1, 2)
	if near[1].Weight < 3*near[3].Weight || near[4].Agreement < far[4].Agreement+0.2 {
		t.Errorf("the reasons are %+v and %+v", near, far)
	}
}

func TestOneRowDoesNotChainTwoClusters(t *testing.T) {
	rows, _ := withDuplicates(200, 100)
	a, b := rows[150], rows[151]
	bridge := []string{a[0], a[1], a[2], a[3], a[4], ""}
	b[0], b[1], b[2] = "", "", ""
	rows = append(rows, append(bridge[:4:4], b[4], b[5]), spoiled(a, 2), slices.Clone(b))
	r := find(t, table(header, rows...), nil, Options{})
	links := slices.DeleteFunc(slices.Clone(r.links), func(l link) bool { return l.b != 300 || l.odds < 0 })
	if len(links) < 2 || r.Clusters[150] == r.Clusters[151] || r.Clusters[150] != r.Clusters[301] {
		t.Errorf("the bridge has the links %v, and the clusters are %v and %v",
			links, r.Clusters[150:152], r.Clusters[300:])
	}
}

func TestVerdictsStand(t *testing.T) {
	rows, _ := withDuplicates(100, 20)
	rows = append(rows, rows[50], rows[50])
	pairs := []data.Pair{{A: 100, B: 0}, {A: 60, B: 61, Similar: true}, {A: 50, B: 120}}
	r := find(t, table(header, rows...), nil, Options{Pairs: pairs})
	if s := r.ScorePairs(pairs); s.F1 != 1 || r.Clusters[1] != r.Clusters[101] {
		t.Errorf("the judged pairs score %+v", s)
	}
	for _, m := range r.Uncertain(1000) {
		if _, ok := r.job.judged[r.job.pairOf(m.Left, m.Right)]; ok {
			t.Errorf("%v is asked again", m)
		}
	}
}

func TestManyIdenticalAndBlankRowsCostLittle(t *testing.T) {
	same := people(1, 5)
	rows := slices.Concat(slices.Repeat(same, 3000), slices.Repeat(lines(",,,,,"), 3000), people(50, 1))
	r := find(t, table(header, rows...), nil, Options{})
	if r.Clusters[2999] != 1 || slices.Max(r.Clusters) != 3051 || len(r.links) > 2*len(rows) {
		t.Errorf("there are %d clusters, from %d links", slices.Max(r.Clusters), len(r.links))
	}
	left := table(header, slices.Repeat(same, 300)...)
	for oneToOne, want := range map[bool]int{true: 300, false: 300 * MaxMatches} {
		r = find(t, left, table(header, rows...), Options{OneToOne: oneToOne})
		if len(r.Matches) != want {
			t.Errorf("there are %d matches, want %d", len(r.Matches), want)
		}
	}
}

func TestTablesAreLinkedWhateverTheirColumnsAreCalled(t *testing.T) {
	rows := people(200, 1)
	var others [][]string
	for i, row := range rows[:60] {
		row = spoiled(row, 2+i%2)
		date := strings.Split(row[4], "-")
		others = append(others,
			[]string{row[5], date[1] + "/" + date[2] + "/" + date[0], row[0] + " " + row[1], row[2]})
	}
	ours, theirs := table(header, rows...), table("Phone,dob,name,address", others...)
	for _, r := range []*Result{find(t, ours, theirs, Options{}), find(t, theirs, ours, Options{})} {
		if len(r.Matches) != 60 || slices.ContainsFunc(r.Matches, func(m Match) bool { return m.Left != m.Right }) {
			t.Errorf("the matches are %v", r.Matches)
		}
		if why := r.Explain(0, 0); !slices.ContainsFunc(why, func(r Reason) bool {
			return r.Verdict == "same" && (r.Column == "born" || r.Column == "dob")
		}) {
			t.Errorf("the dates differ: %+v, in %+v", why, r.Matcher.Compared())
		}
	}
}

// products returns two tables in which an "upgrade" is another product, and a "boxed" one is not.
func products(n int) (left, right *data.Table, pairs []data.Pair) {
	var ours, theirs [][]string
	for i, row := range people(n, 3) {
		name := row[0] + " " + row[1] + " " + strings.Fields(row[2])[1]
		ours = append(ours, []string{name})
		theirs = append(theirs, []string{name + []string{" boxed", " upgrade"}[i%2]})
		pairs = append(pairs, data.Pair{A: i, B: i, Similar: i%2 == 0})
	}
	return table("title", ours...), table("title", theirs...), pairs
}

func TestJudgedPairsTeachWhatWordsMatterAndTheMatcherIsSaved(t *testing.T) {
	left, right, pairs := products(160)
	opts := Options{Pairs: pairs[:100], Candidates: pairs[100:]}
	before, after := find(t, left, right, Options{Candidates: opts.Candidates}), find(t, left, right, opts)
	if b, a := before.ScorePairs(pairs[100:]), after.ScorePairs(pairs[100:]); b.F1 > 0.7 || a.F1 != 1 {
		t.Errorf("F1 went from %v to %v", b.F1, a.F1)
	}
	var file bytes.Buffer
	must(0, after.Matcher.Write(&file))
	if len(after.Matcher.saved.Words) != 2 {
		t.Errorf("the matcher keeps %d words, of which only two are common", len(after.Matcher.saved.Words))
	}
	saved := must(Read(&file))
	whole, index := find(t, left, right, Options{Matcher: saved}), must(saved.Index(t.Context(), right))
	var singly []Match
	for i, title := range left.Texts[0].Values {
		for _, hit := range must(index.Match(t.Context(), map[string]string{"Title": title, "id": "7"})) {
			singly = append(singly, Match{i, hit.Row, hit.Probability})
		}
	}
	if len(singly) != 80 || !slices.Equal(singly, whole.Matches) {
		t.Errorf("one at a time gives %v, and the table %v", singly, whole.Matches)
	}
	if _, err := index.Match(t.Context(), map[string]string{"name": "x"}); !errors.Is(err, data.ErrColumns) {
		t.Errorf("a record without the columns gave %v", err)
	}
}

func TestProbabilitiesAreCalibrated(t *testing.T) {
	left, right, pairs := products(400)
	for i := range pairs {
		pairs[i].Similar = i%2 == 0 && i%8 != 0 // Three in four of the boxed ones match, and nothing says which.
	}
	r, sum := find(t, left, right, Options{Pairs: pairs[:320], Candidates: pairs[320:]}), 0.0
	for _, m := range r.Matches {
		sum += m.Probability
	}
	if mean := sum / float64(len(r.Matches)); !(math.Abs(mean-0.75) < 0.06) {
		t.Errorf("%d matches have a mean probability of %v", len(r.Matches), mean)
	}
}

func TestTheResultIsTheSameOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	left, right, pairs := products(120)
	want := find(t, left, right, Options{Pairs: pairs[:60]})
	runtime.GOMAXPROCS(5)
	if got := find(t, left, right, Options{Pairs: pairs[:60]}); !slices.Equal(got.Matches, want.Matches) ||
		!reflect.DeepEqual(got.Matcher, want.Matcher) {
		t.Error("the results differ")
	}
}

func TestAnEncoderIsUsedTunedAndSaved(t *testing.T) {
	e := must(transformer.Load(os.DirFS("../transformer/testdata/bert"), ""))
	words := strings.Fields("card pin lost sofa couch red money back late new old blue")
	rng := rand.New(rand.NewPCG(1, 1))
	var rows [][]string
	var pairs []data.Pair
	for i := range 40 {
		rng.Shuffle(len(words), func(a, b int) { words[a], words[b] = words[b], words[a] })
		rows = append(rows, []string{strings.Join(words[:5], " ")})
		pairs = append(pairs, data.Pair{A: i, B: i, Similar: true})
	}
	left, right := table("title", rows...), table("title", rows...)
	for _, tune := range []bool{false, !testing.Short()} {
		r := find(t, left, right, Options{Encoder: e, Pairs: pairs, FineTune: tune, KeepTuned: tune})
		var file bytes.Buffer
		must(0, r.Matcher.Write(&file))
		saved := must(Read(&file))
		c := new(comparer).of(must(saved.Index(t.Context(), right)), &r.job.queries[3])
		near := c.addByMeaning(nil, -1)
		if check, _ := saved.Learned(); near[0].row != 3 || c.with(3).meaning < 0.999 || check.FineTuned != tune {
			t.Errorf("the nearest in meaning are %v, after %+v", near, check)
		}
	}
}

func TestBadInputIsRefused(t *testing.T) {
	good := table(header, people(5, 1)...)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for k, c := range []struct {
		ctx  context.Context
		t    *data.Table
		opts Options
		want error
	}{
		{cancelled, good, Options{}, context.Canceled},
		{t.Context(), table(header), Options{}, fault.ErrData},
		{t.Context(), table("a,a", lines("x,y")...), Options{}, data.ErrColumns},
		{t.Context(), good, Options{Pairs: []data.Pair{{A: 0, B: 5}}}, fault.ErrData},
		{t.Context(), good, Options{FineTune: true}, fault.ErrOptions},
		{t.Context(), table("first", lines("x")...), Options{Matcher: find(t, good, nil, Options{}).Matcher},
			data.ErrColumns},
	} {
		if _, err := Find(c.ctx, c.t, nil, c.opts); !errors.Is(err, c.want) {
			t.Errorf("case %d: got %v, want %v", k, err, c.want)
		}
	}
}
