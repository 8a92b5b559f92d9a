package feature

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
)

func richTerms(text string, nGrams int) (words, runs []string) {
	r := tokenizer{analyzer: analyzer{tokens: RichTokens, nGrams: nGrams}}
	r.each(text, new(splitter), func(term []byte) { words = append(words, string(term)) }, func(piece []byte) {
		r.eachNGram(piece, func(run []byte) { runs = append(runs, string(run)) })
	})
	return words, runs
}

func TestRichTerms(t *testing.T) {
	for _, c := range []struct {
		text        string
		nGrams      int
		words, runs string
	}{
		{"Cat", 0, "cat", "#<c #<ca #<cat #<cat> #ca #cat #cat> #at #at> #t>"},
		{"I  am\ton!", 4, "i|am|i am|on|am on", "#<am> #<on! #on!>"},
		{"né 猫好", 3, "né|猫|né 猫|好|猫 好", "#<né #né> #<猫好 #猫好>"},
	} {
		words, runs := richTerms(c.text, c.nGrams)
		if strings.Join(words, "|") != c.words || strings.Join(runs, " ") != c.runs {
			t.Errorf("%q gives %q and %q", c.text, words, runs)
		}
	}
}

func TestSpellingsOfOneTextHaveTheSameTerms(t *testing.T) {
	for _, pair := range [][2]string{
		{"IŞIK İzmir", "ışık i̇zmir"}, {"ΔΡΌΜΟΣ", "δρόμος"}, {"STRASSE", "Straße"}, {"ПРИВЕТ", "привет"},
		{"ＡＢＣ１", "abc1"},
		{"ﾊﾟｽﾜｰﾄﾞ ｳﾞｧ", "パスワード ヴァ"}, {"can’t\u00a0pay", "can't pay"}, {"hy\u00adphen", "hyphen"},
		{"cre\u0300me", "CRÈME"}, {"\u1107\u116e\u1109\u1161\u11ab", "부산"}, {"👍🏽 ❤\ufe0f", "👍 ❤"},
		{"ﬁn 𝐀 m²", "fin a m2"}, {"Nike™", "nike"}, {"don´t", "don't"}, {"ᾼ", "αι"},
	} {
		words, runs := richTerms(pair[0], 0)
		wantWords, wantRuns := richTerms(pair[1], 0)
		if !slices.Equal(words, wantWords) || !slices.Equal(runs, wantRuns) || words == nil {
			t.Errorf("%q gives %q, and %q gives %q", pair[0], words, pair[1], wantWords)
		}
	}
}

func textTable(texts ...string) *data.Table {
	return &data.Table{Texts: []data.TextColumn{{Values: texts}}}
}

func TestRichWeightsFollowTheFormula(t *testing.T) {
	texts := slices.Repeat([]string{"turn on the lamp", "turn off the lamp lamp", "who are you?"}, 50)
	p, rows, err := FitTransform(textTable(texts...), Options{Tokens: RichTokens})
	if err != nil {
		t.Fatal(err)
	}
	var b data.Batch[float32]
	if err := rows.Read(&b, []int{148}); err != nil {
		t.Fatal(err)
	}
	want := map[string]float64{}
	for group := range 2 {
		terms := func(text string) []string {
			words, runs := richTerms(text, 0)
			return [][]string{words, runs}[group]
		}
		counts, squares := map[string]float64{}, 0.0
		for _, term := range terms(texts[1]) {
			counts[term]++
		}
		for term, count := range counts {
			others := slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
				return !slices.Contains(terms(text), term)
			})
			want[term] = (1 + math.Log(count)) * math.Pow(1+math.Log(151/float64(1+len(others))), 0.7)
			squares += want[term] * want[term]
		}
		for term := range counts {
			want[term] /= math.Sqrt(2 * squares)
		}
	}
	columns, values := b.Sparse.Row(0)
	alone, aloneValues, _ := p.Text(texts[1], nil)
	if len(columns) != len(want) || !slices.Equal(alone, columns) || !slices.Equal(aloneValues, values) {
		t.Fatalf("%d features in the table and %d alone, want %d", len(columns), len(alone), len(want))
	}
	for k, j := range columns {
		if name := p.Names()[j]; math.Abs(float64(values[k])-want[name]) > 1e-6 {
			t.Errorf("%q weighs %v, want %v", name, values[k], want[name])
		}
	}
}

func TestWordsAndRunsShareTheVocabulary(t *testing.T) {
	for size, wantRuns := range map[int]int{1: 0, 6: 3, 20: 13} { // there are 7 words and pairs
		p, err := Fit(textTable("turn on the lamp"), Options{Tokens: RichTokens, Vocabulary: size, KeepRare: true})
		if err != nil {
			t.Fatal(err)
		}
		runs := 0
		for j := range p.Width() {
			if p.IsRun(j) {
				runs++
			}
		}
		if p.Width() != size || runs != wantRuns {
			t.Errorf("a vocabulary of %d has %d terms, and %d are runs", size, p.Width(), runs)
		}
	}
}

func TestRecognizes(t *testing.T) {
	p, err := Fit(textTable("my card is late 👍"), Options{Tokens: RichTokens, KeepRare: true})
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{
		"IS": true, "cards": true, "👍": true, "xar zte": false, "猫": false, "": false,
	} {
		if columns, _, _ := p.Text(text, nil); p.Recognizes(columns) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
