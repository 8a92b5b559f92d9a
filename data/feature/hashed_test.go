package feature

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/evenness/evenness/data/modelfile"
)

func saved(t *testing.T, p *Pipeline) []byte {
	t.Helper()
	f := modelfile.New("test")
	p.Store(f)
	var b bytes.Buffer
	if err := f.Write(&b); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

// If two secrets give the same file, neither can be read out of it, nor a guess at one confirmed.
func TestPipelineDoesNotDependOnASecret(t *testing.T) {
	ordinary := []string{"my card is late", "the card|is lost", "the card|my pin"}
	withSecret := func(number, word string) []string {
		row := "my card|" + number + "| |" + word + "| " + word + " " + word
		return append(slices.Clone(ordinary), row, row, " "+row+" ") // repeated in a row, and in copies of it
	}
	for _, opts := range []Options{
		{}, {NGrams: 3}, {Counts: true}, {TextSeparator: "|"}, {Tokens: RichTokens},
		{WordsFirst: true}, {WordsFirst: true, Tokens: RichTokens, Vocabulary: 100000},
	} {
		var fitted, grown [2][]byte
		for k, rows := range [][]string{withSecret("4000123", "zqwxkvj"), withSecret("4987654", "zqwxbfg")} {
			p, _ := fit(t, texts(rows...), opts)
			fitted[k] = saved(t, p)
			p, _ = fit(t, texts(append(ordinary, "the card|my bill")...), opts)
			p, err := p.WithTermsOf(texts(rows...))
			if err != nil {
				t.Fatal(err)
			}
			grown[k] = saved(t, p)
		}
		same := bytes.Equal(fitted[0], fitted[1]) && bytes.Equal(grown[0], grown[1])
		if !same || bytes.Contains(fitted[0], []byte("zq")) {
			t.Errorf("%+v: the file depends on the secret", opts)
		}
	}
}

func TestRareWordIsKnownByItsStem(t *testing.T) {
	p, _ := fit(t, texts("refund please", "password please"), Options{})
	x := transform(t, reload(t, p), texts("refund", "refunded", "password", "of a zebra"))
	if !slices.Equal(x[0], x[1]) || slices.Equal(x[0], x[2]) || slices.Max(x[0]) != 1 || slices.Max(x[3]) != 0 {
		t.Errorf("the features %q are %v", p.Names(), x)
	}
}

func TestStockPhrasesAreKept(t *testing.T) {
	p, _ := fit(t, texts(slices.Repeat([]string{"error 404", "error 403"}, 10)...), Options{})
	if !slices.Equal(p.Names(), []string{"403", "404", "error"}) {
		t.Error(p.Names())
	}
}

func TestSearchMatchesTermsThatItDoesNotKeep(t *testing.T) {
	for _, tokens := range []Tokens{WordTokens, RichTokens} {
		p, _ := fit(t, texts("pump kx100", "pump zr200"), Options{Tokens: tokens, WordsFirst: true, Vocabulary: 100000})
		p = reload(t, p)
		dot := func(a, b string) (sum float32) {
			x := transform(t, p, texts(a, b))
			for j := range x[0] {
				sum += x[0][j] * x[1][j]
			}
			return sum
		}
		if seen, unseen := dot("kx100", "pump kx100"), dot("bq735", "pump bq735"); min(seen, unseen) < 0.6 {
			t.Errorf("%s: a part number matches at %v, and a new one at %v", tokens, seen, unseen)
		}
		if other := dot("kx100", "pump zr277"); other > 0.1 {
			t.Errorf("%s: another part number matches at %v", tokens, other)
		}
	}
	for kind := range termKinds {
		if got := termOfKind(kind).kind(); got != kind {
			t.Errorf("kind %d comes back as %d", kind, got)
		}
	}
}

func TestContextAndProgress(t *testing.T) {
	table, last := texts(corpus(600, 5)...), 0
	p, _, err := FitTransformContext(t.Context(), table, Options{}, func(done, total int) {
		if done <= last || total != 600 {
			t.Errorf("%d of %d are done, after %d", done, total, last)
		}
		last = done
	})
	if err != nil || last != 600 {
		t.Fatal(last, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, fitErr := FitTransformContext(ctx, table, Options{}, nil)
	if _, err := p.TransformContext(ctx, table, nil); !errors.Is(err, ctx.Err()) || !errors.Is(fitErr, ctx.Err()) {
		t.Error(fitErr, err)
	}
}
