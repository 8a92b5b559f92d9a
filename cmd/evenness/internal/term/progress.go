package term

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

// Progress shows how far a job has come. On a terminal it is a bar that is
// redrawn in place. Elsewhere it is a plain line now and then, which suits a
// log. A job that ends before the first interval prints nothing.
type Progress struct {
	w        io.Writer
	title    string
	terminal bool
	now      func() time.Time
	shown    time.Time // zero until the first update
	pace     pace
	drawn    int // the columns that the bar covers on the screen
}

const (
	barInterval  = 100 * time.Millisecond
	lineInterval = 10 * time.Second
	barColumns   = 16
	lineColumns  = 79 // a longer line could wrap, and then cannot be redrawn
)

// NewProgress returns a display that writes to w, normally standard error.
func NewProgress(w io.Writer, title string) *Progress {
	return &Progress{w: w, title: Escape(title), terminal: isTerminal(w), now: time.Now}
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && os.Getenv("TERM") != "dumb"
}

// Update records that done of total steps are finished, with a note such as
// the loss. It is cheap enough to call at every step.
func (p *Progress) Update(done, total int, note string) {
	now := p.now()
	if p.shown.IsZero() {
		p.shown = now
	}
	p.pace.record(done, total, now)
	interval := lineInterval
	if p.terminal {
		interval = barInterval
	}
	if now.Sub(p.shown) < interval || total <= 0 {
		return
	}
	p.shown = now
	done = max(0, min(done, total))
	share := float64(done) / float64(total)
	status := fmt.Sprintf("%3d%%", int(100*share))
	if left, ok := p.pace.timeLeft(now); ok {
		status += fmt.Sprintf("  %v left", left.Round(time.Second))
	}
	status = strings.TrimRight(status+"  "+Escape(note), " ")
	if !p.terminal {
		fmt.Fprintln(p.w, p.title, status)
		return
	}
	full := int(share * barColumns)
	line := Truncate(p.title+" "+strings.Repeat("█", full)+strings.Repeat("░", barColumns-full)+" "+status, lineColumns)
	fmt.Fprint(p.w, "\r", line, strings.Repeat(" ", max(0, p.drawn-width(line))))
	p.drawn = width(line)
}

// Count is [Progress.Update] without a note, in the form that the library's callbacks have.
func (p *Progress) Count(done, total int) { p.Update(done, total, "") }

// Clear erases the bar. Call it when the job ends, and before printing
// anything else; a later Update draws the bar again.
func (p *Progress) Clear() {
	if p.drawn > 0 {
		fmt.Fprint(p.w, "\r", strings.Repeat(" ", p.drawn), "\r")
		p.drawn = 0
	}
}
