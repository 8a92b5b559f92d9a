package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml/transformer"
)

// randomEncoder has random weights, and reads 48 tokens.
const randomEncoder = "../../dml/transformer/testdata/bert"

var longText = strings.Repeat("the red sofa is late. ", 30) + "Order part ZX-9041 today."

func contentsOf(t *testing.T, path string) string {
	t.Helper()
	b, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(b)
}

func TestEmbedWritesAnEncodersOwnVectorsOfAnyFilesText(t *testing.T) {
	e, err := transformer.Open(randomEncoder)
	if err != nil {
		t.Fatal(err)
	}
	out := filepath.Join(t.TempDir(), "z.npy")
	for contents, texts := range map[string][]string{
		"my card, is lost\nthe red sofa\n": {"my card, is lost", "the red sofa"},
		"4471\n0815\n":                     {"4471", "0815"},
		"id,label,text\na,x,my card\nb,y,\nc,x," + longText + "\n": {"my card", "", longText},
		"id,title,body\na,Cards,my card is lost\nb,Sofas,it is a red sofa\n": {
			"Cards my card is lost", "Sofas it is a red sofa",
		},
		`{"_id":"a","title":"Cards","text":"my card"}` + "\n": {"Cards my card"},
	} {
		for side, prefix := range map[string]string{"documents": "old ", "queries": "new "} {
			var result struct{ Cut int }
			runJSON(t, &result, "embed", writeFile(t, "texts", contents), "--encoder", randomEncoder, "-o", out,
				"--document-prefix", "old ", "--query-prefix", "new ", "--as", side)
			got, err := load.File(out, load.Options{ReadOptions: data.ReadOptions{Labels: data.LabelsOptional}})
			if err != nil {
				t.Fatal(err)
			}
			prefixed, _ := e.WithPrefixes(prefix, prefix)
			want, _ := prefixed.Embed(t.Context(), texts, nil)
			near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-6 }
			if !slices.EqualFunc(got.Numbers.Data(), want.Data(), near) || result.Cut != strings.Count(contents, "ZX") {
				t.Errorf("%.40q as %s: other vectors, or %d are cut", contents, side, result.Cut)
			}
		}
	}
	numbers := writeFile(t, "numbers.csv", "x,y\n1,2\n")
	mustFail(t, 1, "no column of text", "embed", numbers, "--encoder", randomEncoder, "-o", out)
}

func TestShardsGiveWhatOneRunDoes(t *testing.T) {
	texts, metric := metricFor(t, drinksTSV, 2)
	for _, model := range [][]string{{"--encoder", randomEncoder}, {"--model", metric}} {
		dir := t.TempDir()
		embed := func(name string, more ...string) []string {
			return slices.Concat([]string{"embed", texts, "-o", filepath.Join(dir, name)}, model, more)
		}
		output := func(name string, more ...string) string {
			mustRun(t, embed(name, more...)...)
			return contentsOf(t, filepath.Join(dir, name))
		}
		for _, shards := range []int{3, strings.Count(drinksTSV, "\n") + 1} {
			joined := ""
			for i := range shards {
				joined += output(fmt.Sprint(i, ".copy"), "--shard", fmt.Sprint(i+1, "/", shards))
			}
			if joined != output("all.copy") {
				t.Errorf("%s: %d shards differ from one run", model[0], shards)
			}
		}
		output("same.npy", "--shard", "1/2")
		mustFail(t, 1, "holds shard 1/2", embed("same.npy", "--shard", "2/2")...)

		parts := filepath.Join(dir, "parts")
		for _, shard := range []string{"3/3", "1/3", "1/3"} {
			mustRun(t, embed("merged.npy", "--dir", parts, "--shard", shard)...)
		}
		if output("merged.npy", "--dir", parts) != output("all.npy") {
			t.Errorf("%s: the merged file differs", model[0])
		}
		mustRun(t, embed("merged.npy", "--dir", parts, "--shard", "2/3")...)
		if _, notes := mustRun(t, embed("merged.csv", "--dir", parts)...); strings.Contains(notes, "lacks") {
			t.Errorf("%s: %s", model[0], notes)
		}
		if output("merged.csv", "--dir", parts) != output("all.csv") {
			t.Errorf("%s: the merged table differs", model[0])
		}
	}
}

func TestCopyKeepsTextAsText(t *testing.T) {
	out := filepath.Join(t.TempDir(), "z.copy")
	rows := writeFile(t, "rows.jsonl", `{"id":"\\.","text":"a\tb\n\\N"}`)
	mustRun(t, "embed", rows, "--encoder", randomEncoder, "-o", out)
	if got := contentsOf(t, out); !strings.HasPrefix(got, `\\.`+"\t"+`\N`+"\t"+`a\tb\n\\N`+"\t[") {
		t.Errorf("got %.60q", got)
	}
	mustFail(t, 1, "zero byte", "embed", writeFile(t, "zero.jsonl", `{"text":"a\u0000"}`),
		"--encoder", randomEncoder, "-o", out)
}

func TestAFolderIsSearchedByItsPassagesInEveryWay(t *testing.T) {
	docs := filepath.Dir(writeFile(t, "long.md", longText))
	for name, text := range map[string]string{"card.txt": "my card is lost", "logo.png": "\x00", "x.py": "ZX-9041"} {
		if err := os.WriteFile(filepath.Join(docs, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	index, saved := filepath.Join(docs, "index"), filepath.Join(t.TempDir(), "z.npy")
	mustRun(t, "index", "add", index, docs, "--encoder", "../../dml/transformer/testdata/mpnet")
	mustRun(t, "index", "move", index, "--encoder", randomEncoder)
	said, _ := mustRun(t, "index", "add", index, docs, "--encoder", randomEncoder+"/../bert")
	if !strings.Contains(said, "kept 2") {
		t.Error(said)
	}
	mustRun(t, "embed", docs, "--encoder", randomEncoder, "-o", saved)
	search := []string{"search", "--gallery", docs, "--encoder", randomEncoder}
	for _, command := range [][]string{{"index", "search", index}, search, append(search, "--embedded", saved)} {
		command = slices.Concat(command, []string{"--query", "zx9041"})
		var got struct {
			Results []struct {
				Neighbours []struct {
					ID, Text string
					Passage  struct{ Start, End int }
				}
			}
		}
		runJSON(t, &got, command...)
		hits := got.Results[0].Neighbours
		if len(hits) != 2 || hits[0].ID != "long.md" || hits[0].Text != longText[hits[0].Passage.Start:] {
			t.Errorf("%q: %+v", command, hits)
		}
		if shown, _ := mustRun(t, command...); !strings.Contains(shown, "ZX-9041") {
			t.Errorf("%q shows\n%s", command, shown)
		}
	}
	prefix := []string{"--query-prefix", "new"}
	mustRun(t, "embed", docs, "--encoder", randomEncoder, "-o", saved, "--as", "queries", prefix[0], prefix[1])
	mustFail(t, 1, "another model", slices.Concat(search, prefix, []string{"--query", "a", "--embedded", saved})...)
}
