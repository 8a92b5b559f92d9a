package term

import (
	"math"
	"os"
	"strings"
	"testing"
	"time"
)

func ExampleTable() {
	t := NewTable("lr", "label", "rate")
	t.Add("ココア", Percent(0.5))
	t.Add("a\tb", Percent(math.NaN()))
	t.Print(os.Stdout)
	// Output:
	// label   rate
	// ココア  50.0
	// a\tb       -
}

func TestText(t *testing.T) {
	for _, c := range [][2]string{
		{Escape("é\x1b[2J\r\n\u009b\u202e\xff"), `é\x1b[2J\r\n\u009b\u202e` + "\ufffd"},
		{EscapeLines("a\a\nb"), "a\\a\nb"},
		{Truncate("abcd", 4), "abcd"},
		{Truncate("abcde", 4), "abc…"},
		{Truncate("ココア", 4), "コ…"},
		{Truncate("e\u0301e\u0301", 2), "e\u0301e\u0301"},
		{Sparkline([]float64{7, 0, 3, math.NaN()}, 10), "█▁▄▁"},
		{Sparkline([]float64{8, 6, 1, 1}, 2), "█▂"},
		{Sparkline(nil, 5), ""},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestProgress(t *testing.T) {
	const bar = "fit ████████████░░░░  75%  10s left  loss 1"
	for terminal, want := range map[bool]string{
		false: "fit  75%  10s left  loss 1\n",
		true:  "\r" + bar + "\r" + strings.Repeat(" ", len([]rune(bar))) + "\r",
	} {
		var got strings.Builder
		var clock time.Time
		p := NewProgress(&got, "fit")
		p.terminal, p.now = terminal, func() time.Time { return clock }
		p.Update(50, 100, "resumed")
		clock = clock.Add(10 * time.Second)
		p.Update(75, 100, "loss 1")
		p.Update(76, 100, "too soon")
		p.Clear()
		if got.String() != want {
			t.Errorf("got %q, want %q", got.String(), want)
		}
	}
}
