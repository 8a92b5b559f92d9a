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
		{Count(1, "class") + ", " + Count(2, "class") + ", " + Count(0, "query"), "1 class, 2 classes, 0 queries"},
		{Size(1) + ", " + Size(40_000) + ", " + Size(999_999), "1 byte, 40.0 kB, 1.0 MB"},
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
		clock := time.Unix(0, 0)
		p := NewProgress(&got, "fit")
		p.terminal, p.now = terminal, func() time.Time { return clock }
		for _, done := range []int{49, 50, 51, 52} { // as after resuming
			p.Update(done, 100, "")
		}
		clock = clock.Add(10 * time.Second)
		p.Update(75, 100, "loss 1")
		p.Update(76, 100, "too soon")
		p.Clear()
		if got.String() != want {
			t.Errorf("got %q, want %q", got.String(), want)
		}
	}
}

func TestTimeLeftLeavesOutPreparationAndWaitsForEvidence(t *testing.T) {
	var got strings.Builder
	clock := time.Unix(0, 0)
	p := NewProgress(&got, "fit")
	p.now = func() time.Time { return clock }
	p.Update(0, 1, "")
	clock = clock.Add(time.Minute)
	for step := 1; step <= 300; step++ {
		p.Update(step, 400, "")
		clock = clock.Add(50 * time.Millisecond)
	}
	if want := "fit   0%\nfit  50%  10s left\n"; got.String() != want {
		t.Errorf("got %q, want %q", got.String(), want)
	}
}
