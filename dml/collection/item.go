package collection

// This file defines an item, and checks items against the collection's limits.

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml/collection/internal/store"
	"github.com/evenness/evenness/internal/fault"
)

// The limits of a collection. Lengths of strings are in bytes.
const (
	maxItems = data.MaxRows
	maxWidth = 1 << 16 // of ready vectors
	maxID    = 1 << 10
	maxLabel = 1 << 10
	maxText  = data.MaxLine
	maxMeta  = 1 << 16 // an item's keys and values together
)

// An Item is what a collection holds.
type Item struct {
	// ID identifies the item. It must not be empty.
	ID string

	// Text and Vector are the model's inputs. Without a model, Vector is the embedding itself.
	// Whichever is not an input is only stored. A model of both text and numbers takes a missing
	// Vector to be the training means.
	Text   string
	Vector []float32

	// Image is the input of a model of images. Without it, Text is the path of the image's file. The pixels are
	// not kept, so only an item that has a file can follow [Collection.SetModel].
	Image image.Image

	// Label is the item's class, if it has one, or its tags, such as "pin|new". A query can filter by it.
	Label string

	// Meta has any further facts, under keys that are not empty. A model of
	// categorical columns reads them from here, by their names.
	Meta map[string]string
}

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%w "+format, append([]any{ErrInvalid}, args...)...)
}

func tooLong(what string, length, limit int) error {
	return fmt.Errorf("its %s is %w: %d bytes, and the limit is %d", what, data.ErrLimit, length, limit)
}

// checkFields checks the strings of an item that is to be kept.
func (item *Item) checkFields() error {
	meta := 0
	for key, value := range item.Meta {
		meta += len(key) + len(value)
	}
	_, hasEmptyKey := item.Meta[""]
	switch {
	case item.ID == "":
		return errors.New("its id is empty")
	case hasEmptyKey:
		return errors.New("a key of its metadata is empty")
	case len(item.ID) > maxID:
		return tooLong("id", len(item.ID), maxID)
	case len(item.Label) > maxLabel:
		return tooLong("label", len(item.Label), maxLabel)
	case meta > maxMeta:
		return tooLong("metadata", meta, maxMeta)
	}
	return nil
}

// leniency says what an item may lack. Rows of a table may lack more than a caller's own items.
type leniency struct{ gaps, emptyText, isTable bool }

// checkInputs checks that an item or a query has what e reads.
func (e *embedder) checkInputs(item *Item, allow leniency) error {
	isGiven := len(item.Vector) > 0 || !e.readsText || item.Text == "" && item.Image == nil
	if err := e.checkImage(item); err != nil {
		return err
	}
	switch {
	case len(item.Text) > maxText:
		return tooLong("text", len(item.Text), maxText)
	case len(item.Vector) > data.MaxSparseColumns:
		return tooLong("vector", 4*len(item.Vector), 4*data.MaxSparseColumns)
	case e.numbers > 0 && isGiven && len(item.Vector) != e.numbers:
		return fmt.Errorf("its vector has %d numbers, and the collection needs %d", len(item.Vector), e.numbers)
	case e.numbers == 0 && len(e.schema.Categories) == 0 && item.Text == "" && item.Image == nil && !allow.emptyText:
		return errors.New("it has no text, which is what the collection's model reads")
	case store.IsFinite(item.Vector):
		return nil
	}
	j := -1
	for k, v := range item.Vector {
		isFilled := e.model != nil && (allow.gaps || e.model.Pipeline().Fills(k))
		if j < 0 && (math.IsInf(float64(v), 0) || v != v && !isFilled) {
			j = k
		}
	}
	switch {
	case j < 0:
		return nil
	case allow.isTable && e.model != nil && !math.IsInf(float64(item.Vector[j]), 0):
		return fault.Errorf(feature.ErrMissing,
			"number %d is missing; TableOptions.FillMissing fills gaps with the training mean", j+1)
	default:
		return fault.Errorf(fault.ErrNotFiniteData, "number %d of its vector is %v", j+1, item.Vector[j])
	}
}

// isBlank reports whether an item or a query has nothing that the model reads. All such have one
// embedding, which says nothing about them, so they match nothing.
func (e *embedder) isBlank(item *Item) bool {
	hasCategory := func(name string) bool { return strings.ContainsFunc(item.Meta[name], isVisible) }
	switch {
	case e.model == nil, e.schema.Images:
		return false
	case e.readsText && strings.ContainsFunc(item.Text, isVisible):
		return false
	case e.numbers > 0 && slices.ContainsFunc(item.Vector, func(v float32) bool { return !math.IsNaN(float64(v)) }):
		return false
	}
	return !slices.ContainsFunc(e.schema.Categories, hasCategory)
}

func (e *embedder) isBlankRow(r store.Row) bool {
	if e.readsText && bytes.ContainsFunc(r.Text(), isVisible) {
		return false // which saves copying most rows
	}
	return e.isBlank(&Item{Vector: r.Input(), Meta: r.Fields().Meta})
}

// isVisible is false for spaces, control characters, and format characters such as the zero-width space.
func isVisible(r rune) bool { return !unicode.IsSpace(r) && !unicode.In(r, unicode.Cc, unicode.Cf) }

// item returns a copy of a row's item.
func (s *snapshot) item(row int) Item {
	r := s.rows.Row(row)
	f := r.Fields()
	text, _ := s.textOf(r)
	item := Item{ID: f.ID, Text: text, Vector: r.Input(), Label: f.Label, Meta: f.Meta}
	if s.model == nil {
		item.Vector = slices.Clone(s.rows.Dense(row))
	}
	return item
}
