package match

// This file holds what is learned of some tables, and saves it. None of their rows is kept.

import (
	"fmt"
	"io"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/dml/transformer"
)

// FileKind is the kind of model that a matcher's file holds.
const FileKind = "matcher"

// A Matcher knows how to judge a pair of records. It is safe for concurrent use.
type Matcher struct {
	saved   settings
	encoder *transformer.Encoder // or nil
}

type settings struct {
	Columns []Column `json:"columns"`

	// Strictness is how much each column's disagreement counts, from 0 to 1.
	Strictness []float32 `json:"strictness"`

	Threshold float32 `json:"threshold"` // the score at which a match is as likely as not
	Cutoff    float64 `json:"cutoff"`    // the probability above which a pair is accepted

	// The judged pairs add these weights to the log-odds, if they helped: those of a pair's features, and of each
	// common word that only one of its records has.
	Weights []float32          `json:"weights,omitempty"`
	Words   map[uint32]float32 `json:"words,omitempty"`

	Check *Check `json:"check,omitempty"`
}

// Check describes what was learned from judged pairs, by cross-validation on them.
type Check struct {
	Pairs     int     `json:"pairs"`
	Untrained float64 `json:"untrained"`  // F1 without them
	Learned   float64 `json:"learned"`    // F1 with them
	Helped    bool    `json:"helped"`     // whether the matcher keeps what they taught
	FineTuned bool    `json:"fine_tuned"` // whether it holds a tuned encoder
}

func newMatcher(columns []Column, e *transformer.Encoder) *Matcher {
	return &Matcher{settings{Columns: columns, Strictness: slices.Repeat([]float32{1}, len(columns)), Cutoff: 0.5}, e}
}

// Compared returns what the matcher compares. The caller must not change it.
func (m *Matcher) Compared() []Column { return m.saved.Columns }

// Pick returns those of a table's columns that the matcher compares.
func (m *Matcher) Pick(columns []data.TextColumn) (picked []data.TextColumn) {
	t, sides := &data.Table{Texts: columns}, m.names()
	places := slices.Concat(placesOf(sides[0], t), placesOf(sides[1], t))
	for j, c := range columns {
		if slices.Contains(places, j) {
			picked = append(picked, c)
		}
	}
	return picked
}

// names returns those of the columns of the left table and of the right.
func (m *Matcher) names() (sides [2][]string) {
	for _, c := range m.saved.Columns {
		sides[0], sides[1] = append(sides[0], c.Left...), append(sides[1], c.Right...)
	}
	return sides
}

// Learned says what came of the judged pairs, if there were any.
func (m *Matcher) Learned() (c Check, ok bool) {
	if m.saved.Check == nil {
		return c, false
	}
	return *m.saved.Check, true
}

// namesIn returns the names that each of the matcher's columns has in a table, which may be like either of
// those that it was made from.
func (m *Matcher) namesIn(t *data.Table, isRight bool) (names [][]string, err error) {
	for _, right := range []bool{isRight, !isRight} {
		names = nil
		for _, c := range m.saved.Columns {
			names = append(names, map[bool][]string{false: c.Left, true: c.Right}[right])
		}
		all := slices.Concat(names...)
		missing := slices.Index(placesOf(all, t), -1)
		if missing < 0 {
			return names, nil
		} else if err == nil {
			err = fmt.Errorf("%s: %w: the matcher compares %.60q, which it lacks; add that column, if only empty",
				t.Source, data.ErrColumns, all[missing])
		}
	}
	return nil, err
}

func (m *Matcher) file() *modelfile.File {
	f := modelfile.New(FileKind)
	f.Set("matcher", m.saved)
	if m.encoder != nil {
		m.encoder.Store(f)
	}
	return f
}

// Save writes m to a file. A failure leaves any file that was there whole.
func (m *Matcher) Save(path string) error { return m.file().Save(path) }

// Write is [Matcher.Save] for a stream.
func (m *Matcher) Write(w io.Writer) error { return m.file().Write(w) }

// Load reads a matcher that [Matcher.Save] wrote.
func Load(path string) (*Matcher, error) {
	f, err := modelfile.Load(path, FileKind)
	if err != nil {
		return nil, err
	}
	m, err := restore(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Read is [Load] for a stream.
func Read(r io.Reader) (*Matcher, error) {
	f, err := modelfile.Read(r, FileKind)
	if err != nil {
		return nil, err
	}
	return restore(f)
}

func restore(f *modelfile.File) (m *Matcher, err error) {
	m = new(Matcher)
	if err := f.Get("matcher", &m.saved); err != nil {
		return nil, err
	}
	n := len(m.saved.Columns)
	isValid := 0 < n && n <= 2*MaxColumns && len(m.saved.Strictness) == n && 0 < m.saved.Cutoff && m.saved.Cutoff < 1 &&
		(m.saved.Weights == nil || len(m.saved.Weights) == featureCount(n))
	for _, c := range m.saved.Columns {
		isValid = isValid && slices.Contains([]Kind{Text, Number, Date}, c.Kind)
	}
	if !isValid {
		return nil, fmt.Errorf("%w: its weights do not fit its columns", modelfile.ErrDamaged)
	}
	m.encoder, err = transformer.Restore(f)
	return m, err
}
