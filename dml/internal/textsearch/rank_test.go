package textsearch

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/dml/internal/nearest"
)

func wordsOf(t *testing.T, x *Index, texts []string, counts func(int) bool) *Words {
	w, err := x.Words(t.Context(), len(texts), func(row int) string { return texts[row] }, counts)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func all(int) bool { return true }

// searchOf returns a search of rows at the given squared distances, with so many to a document.
func searchOf(w *Words, squares []float32, perDocument int, text string) *Search {
	var keys []nearest.Key
	for row, square := range squares {
		keys = append(keys, nearest.MakeKey(square, row))
	}
	slices.Sort(keys)
	return &Search{
		K: 10, Limit: nearest.Beyond(0), Words: w, Text: text, Passes: all,
		Nearest:  func(n int) ([]nearest.Key, error) { return keys[:min(n, len(keys))], nil },
		Document: func(row int) int { return row / perDocument },
		Squared:  func(row int) float32 { return squares[row] },
	}
}

func TestRankAgreesWithScoringEveryRow(t *testing.T) {
	const n = 2*blockRows + 100
	rng, texts, squares, total := rand.New(rand.NewPCG(1, 2)), make([]string, n), make([]float32, n), 0.0
	for row := range texts {
		for range 1 + rng.IntN(6) {
			texts[row] += fmt.Sprintf("w%c ", 'a'+rng.IntN(4))
			total++
		}
		texts[row] += "the"
		squares[row] = 1 + rng.Float32()*float32(1+row/300)
	}
	w, sorted := wordsOf(t, new(Index), texts, all), slices.Sorted(slices.Values(squares))
	bm25 := make([]float64, n)
	for _, word := range []string{"wa", "wc"} {
		lacks := func(text string) bool { return !strings.Contains(text, word) }
		f := float64(len(slices.DeleteFunc(slices.Clone(texts), lacks)))
		for row, text := range texts {
			c, length := float64(strings.Count(text, word)), float64(strings.Count(text, "w"))
			bm25[row] += math.Log(1+(n-f+0.5)/(f+0.5)) * c * 2.2 / (c + 1.2*(0.25+0.75*length*n/total))
		}
	}
	for _, perDocument := range []int{1, 300} {
		want, most := make([]float64, (n-1)/perDocument+1), slices.Max(bm25)
		spread := max(sorted[Depth-1]-sorted[0], leastSpread*sorted[Depth-1])
		for row := range texts {
			score := (1-wordShare)*math.Exp(float64((sorted[0]-squares[row])/spread)) + wordShare*bm25[row]/most
			want[row/perDocument] = max(want[row/perDocument], score)
		}
		best := slices.SortedFunc(slices.Values(want), func(a, b float64) int { return cmp.Compare(b, a) })[:10]
		hits, err := searchOf(w, squares, perDocument, "The WA, wc").Rank()
		isRight := func(hit Hit, score float64) bool {
			return math.Abs(float64(hit.Score)-score)+math.Abs(want[hit.Row()/perDocument]-score) < 1e-5
		}
		if err != nil || !slices.EqualFunc(hits, best, isRight) {
			t.Errorf("%d to a document: got %v and %v, want the scores %v", perDocument, hits, err, best)
		}
	}
}

func TestAPartNumberIsFoundHoweverFarItsText(t *testing.T) {
	texts := []string{"a hose and a clamp, KX-TG1032", "the price of a phone", "price list", "kx phones"}
	w := wordsOf(t, new(Index), texts, all)
	for _, query := range []string{"kxtg1032", "KX-TG1032", "what is the price of the kx-tg1032?"} {
		hits, _ := searchOf(w, []float32{3, 0.5, 0.6, 0.7}, 1, query).Rank()
		if hits[0].Row() != 0 {
			t.Errorf("%q finds %v", query, hits)
		}
	}
}

func TestScoresFollowTheRowsThatCount(t *testing.T) {
	texts, grown := []string{"tea tea milk", "tea", "milk and honey cake", "tea cake"}, new(Index)
	early := wordsOf(t, grown, texts[:2], all)
	late := wordsOf(t, grown, texts, func(row int) bool { return row > 0 })
	scores := func(w *Words) []float32 { return w.match("tea milk").scores }
	if got, want := scores(late)[1:], scores(wordsOf(t, new(Index), texts[1:], all)); !slices.Equal(got, want) {
		t.Errorf("after a deletion: %v, want %v", got, want)
	}
	if got, want := scores(early), scores(wordsOf(t, new(Index), texts[:2], all)); !slices.Equal(got, want) {
		t.Errorf("before the later rows: %v, want %v", got, want)
	}
}

func TestAWordPartlyMatchesItsOtherEndings(t *testing.T) {
	texts := []string{"heated wing", "heater wing", "heavy wing", "hx22910 wing"}
	text := func(row int) string { return texts[row] }
	words, err := new(Index).Words(t.Context(), len(texts), text, func(int) bool { return true })
	if err != nil {
		t.Fatal(err)
	}
	m := words.match("heated hx22911")
	defer m.release()
	if s := m.scores; !(s[0] > s[1] && s[1] > 0) || s[2] != 0 || s[3] != 0 {
		t.Errorf("the scores are %v", s)
	}
}
