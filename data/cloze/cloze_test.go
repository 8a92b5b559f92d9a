package cloze

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
)

const (
	news = "http://example.com/1\n\n@entity7 will buy @entity2 , @entity7 said\n\n@entity7 to buy @placeholder\n\n" +
		"@entity2\n\n" +
		"@entity2:Bolt: The Company\n@entity7:Acme"
	book = "1 Tom met Ann .\n2 She waved .\n3 XXXXX waved back .\tTom\t\tAnn|Tom|Sue\n\n" +
		"1 The King saw a king and a DOG .\n2 A XXXXX barked .\tdog\t\tdog|King|king\n\n"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// readAll reads text as a stream and as a file, and checks that they agree.
func readAll(t *testing.T, text string) (List, error) {
	t.Helper()
	path := write(t, filepath.Join(t.TempDir(), "in.txt"), text)
	streamed, streamErr := Read(strings.NewReader(text), path)
	var list List
	set, err := Open(t.Context(), path)
	for i := 0; err == nil && i < set.Len(); i++ {
		var q *Question
		q, err = set.Question(i)
		list = append(list, q)
	}
	if fmt.Sprint(err) != fmt.Sprint(streamErr) || err == nil && !reflect.DeepEqual(list, streamed) {
		t.Fatalf("the file gives %v, %v, but the stream %v, %v", list, err, streamed, streamErr)
	}
	for _, q := range streamed {
		q.Source = ""
	}
	return streamed, err
}

func TestNews(t *testing.T) {
	want := List{{
		Passage: []Token{
			{"@entity7", 0}, {"will", None}, {"buy", None}, {"@entity2", 1},
			{",", None}, {"@entity7", 0}, {"said", None},
		},
		Query:    []Token{{"@entity7", 0}, {"to", None}, {"buy", None}, {Blank, None}},
		Entities: []Entity{{"@entity7", "Acme"}, {"@entity2", "Bolt: The Company"}},
		Answer:   1, Masked: true,
	}}
	for name, text := range map[string]string{
		"clean":          news,
		"BOM and CRLF":   "\ufeff" + strings.ReplaceAll(news, "\n", "\r\n") + "\r\n",
		"no blank lines": strings.ReplaceAll(news, "\n\n", "\n"),
		"more spaces": "\n" + strings.NewReplacer("\n\n", " \n\t\n\n", "will ", "will \t", "7:", "7 : ").
			Replace(news),
		"no address": strings.TrimPrefix(news, "http://example.com/1"),
		"capitals": strings.NewReplacer("@entity", "@Entity", "@placeholder", "@PLACEHOLDER", "buy", "Buy").
			Replace(news),
		"joined comma": strings.Replace(news, " , ", ",", 1),
	} {
		if got, err := readAll(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	got, err := readAll(t, "1 firm, @entity1, rose\n@placeholder rose")
	if err != nil || got[0].Answer != None || got[0].Entities[0].Name != "@entity1" {
		t.Errorf("with no answer and no names: got %+v, %v", got, err)
	}
}

func TestBook(t *testing.T) {
	want := &Question{
		Passage: []Token{
			{"tom", 1}, {"met", None}, {"ann", 0}, {".", None}, {"she", None}, {"waved", None}, {".", None},
		},
		Query:    []Token{{Blank, None}, {"waved", None}, {"back", None}, {".", None}},
		Entities: []Entity{{"Ann", "Ann"}, {"Tom", "Tom"}, {"Sue", "Sue"}},
		Answer:   1,
	}
	for name, text := range map[string]string{
		"clean":          book,
		"BOM and CRLF":   "\ufeff" + strings.ReplaceAll(book, "\n", "\r\n"),
		"no blank lines": strings.TrimSpace(strings.ReplaceAll(book, "\n\n", "\n")),
		"double spaced":  "\n" + strings.ReplaceAll(book, "\n", "\n\n"),
		"no-break space": strings.ReplaceAll(book, " ", "\u00a0"),
		"single tabs":    strings.ReplaceAll(book, "\t\t", "\t"),
	} {
		got, err := readAll(t, text)
		if err != nil || len(got) != 2 || !reflect.DeepEqual(got[0], want) {
			t.Fatalf("%s: got %+v, %v", name, got, err)
		}
		if p := got[1].Passage; p[1].Entity != 1 || p[4].Entity != 2 || p[7].Entity != 0 {
			t.Errorf("%s: King, king and DOG are matched as %v", name, p)
		}
		if !got[0].Mentions(0) || got[0].Mentions(2) || got[0].Mentions(None) {
			t.Errorf("%s: the passage mentions Ann and not Sue", name)
		}
	}
	if got, err := readAll(t, "1 Tom ran\n2 XXXXX ran\t\t\tTom|Ann\n"); err != nil || got[0].Answer != None {
		t.Errorf("with no answer: got %+v, %v", got, err)
	}
}

func TestBadInput(t *testing.T) {
	for _, c := range []struct {
		text string
		kind error
		says string
	}{
		{"", data.ErrFormat, "no line holds @placeholder"},
		{"@placeholder rose", data.ErrFormat, "line 1: malformed data: the question has no passage"},
		{"a rose\n@placeholder rose", data.ErrFormat, "mentions no candidate"},
		{"@entity1 rose\nand fell\n@placeholder rose", data.ErrFormat, "on one line"},
		{news + "\n@entity7", data.ErrFormat, "line 11: malformed data: @entity7 is a second answer"},
		{news + "\nAcme", data.ErrFormat, "line 11: malformed data: expected the answer"},
		{news + " caf\xe9", data.ErrFormat, "line 10: malformed data: it is not UTF-8"},
		{strings.ReplaceAll(news, "\n", "\r"), data.ErrFormat, "carriage return"},
		{strings.Repeat("@entity1 ", MaxPassage+1) + "\n@placeholder", data.ErrLimit, "20001 words"},
		{news + strings.Repeat(" ", MaxBytes), data.ErrLimit, "1 MiB"},
		{book + "1 Cut short", data.ErrFormat, "line 8: malformed data: a question's last line"},
		{strings.Replace(book, "2 She", "4 She", 1), data.ErrFormat,
			"line 2: malformed data: it should start with the number 2"},
		{strings.Replace(book, "\tdog\t", "\tcat\t", 1), data.ErrFormat, `line 6: malformed data: the answer "cat"`},
		{"1 Tom ran\n2 XXXXX ran\tTom\n", data.ErrFormat, "candidates such as a|b|c"},
		{strings.Replace(book, "XXXXX", "___", 1), data.ErrFormat, "line 3: malformed data: the question has no blank"},
		{book + "1 " + strings.Repeat("a", MaxBytes), data.ErrLimit, "1 MiB"},
	} {
		if _, err := readAll(t, c.text); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%.40q: got %v, want %q", c.text, err, c.says)
		}
	}
	q := &Question{Passage: []Token{{"a", 1}}, Query: []Token{{Blank, None}}, Entities: []Entity{{}}}
	if _, err := (List{q}).Question(0); !errors.Is(err, data.ErrFormat) {
		t.Errorf("an entity out of range: got %v", err)
	}
}

func TestFolder(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "README"), "notes")
	if _, err := Open(t.Context(), dir); !errors.Is(err, data.ErrFormat) {
		t.Errorf("no questions: got %v", err)
	}
	for _, name := range []string{"c.question", "a.QUESTION", "b.question", "._a.question"} {
		write(t, filepath.Join(dir, name), "not read yet")
	}
	set, err := Open(t.Context(), dir)
	if err != nil || set.Len() != 3 {
		t.Fatalf("got %v, %v", set, err)
	}
	last := write(t, filepath.Join(dir, "c.question"), news)
	if q, err := set.Question(2); err != nil || q.Source != last {
		t.Errorf("the last file, written after Open: got %v, %v", q, err)
	}
	if _, err := set.Question(0); err == nil || !strings.Contains(err.Error(), "a.QUESTION") {
		t.Errorf("a malformed file: got %v", err)
	}
}
