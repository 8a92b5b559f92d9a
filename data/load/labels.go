package load

// This file tidies a table's labels: it clears missing ones, decodes multi-hot ones, and notes
// likely misspellings.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/column"
	"github.com/evenness/evenness/data/internal/numeral"
	"github.com/evenness/evenness/internal/unitext"
)

// composeAccents puts the labels, groups and categories in Unicode's form NFC, so that those which
// differ only in how an accent is encoded are equal.
func composeAccents(t *data.Table) {
	columns := [][]string{t.Labels, t.Groups}
	for _, c := range t.Categories {
		columns = append(columns, c.Values)
	}
	for _, values := range columns {
		for i, value := range values {
			values[i] = unitext.NFC(value)
		}
	}
}

// clearMissingLabels replaces NA and its like with "", if all the other labels are numbers.
func (opts Options) clearMissingLabels(t *data.Table) error {
	isMissing := func(label string) bool { return label != "" && numeral.IsGap(label) }
	isWord := func(label string) bool { return !numeral.IsGap(label) && !numeral.Is(label) }
	first := slices.IndexFunc(t.Labels, isMissing)
	if first < 0 || slices.ContainsFunc(t.Labels, isWord) || !slices.ContainsFunc(t.Labels, numeral.Is) {
		return nil
	}
	if opts.Labels == data.LabelsRequired && opts.PairsFile == "" {
		return fmt.Errorf("%s: %w", t.Where(first),
			check.Malformed("it has no label, but %q among numbers; give the row one, or remove it", t.Labels[first]))
	}
	for i, label := range t.Labels {
		if isMissing(label) {
			t.Labels[i] = ""
		}
	}
	return nil
}

// readMultiHot replaces labels that are all lists of zeros and ones, of one
// length, with the positions of their ones, counted from 0.
func (opts Options) readMultiHot(t *data.Table) {
	separator, _ := check.Separators(opts.ReadOptions)
	tags := map[string]string{"": ""} // what each distinct label becomes
	length := 0
	onlyZeroOne, hasTags := true, false
	for _, label := range t.Labels {
		if _, known := tags[label]; known {
			continue
		}
		items := column.Items(label)
		if items == nil {
			items = bareItems(label, separator)
		}
		ones, ok := positionsOfOnes(items)
		if !ok || len(items) < 2 || length > 0 && len(items) != length {
			return
		}
		tags[label], length = strings.Join(ones, separator), len(items)
		onlyZeroOne = onlyZeroOne && label == "0"+separator+"1"
		hasTags = hasTags || len(ones) != 1
	}
	if onlyZeroOne || opts.LabelSeparator == data.NoSeparator { // "0|1" alone is the tags 0 and 1
		return
	}
	t.Notes = append(t.Notes,
		fmt.Sprintf("each label is %d zeros and ones, and is read as the positions of its ones, from 0", length))
	for i, label := range t.Labels {
		t.Labels[i] = tags[label]
	}
	t.LabelSeparator = ""
	if hasTags {
		t.LabelSeparator = separator
	}
}

// bareItems cuts a list that has no brackets. A reader joins one with the separator. Other
// marks count only between three or more items, since 0,1 may be a decimal.
func bareItems(label, separator string) []string {
	items := strings.FieldsFunc(label, func(r rune) bool { return strings.ContainsRune(",; ", r) })
	if len(items) >= 3 {
		return items
	}
	return strings.Split(label, separator)
}

// positionsOfOnes returns the positions of the ones, and whether all the items are zeros or ones.
func positionsOfOnes(items []string) (ones []string, ok bool) {
	for k, item := range items {
		switch strings.TrimRight(strings.ToLower(numeral.Whole(item)), ".") {
		case "1", "true":
			ones = append(ones, strconv.Itoa(k))
		case "0", "false":
		default:
			return nil, false
		}
	}
	return ones, true
}

// noteNearLabels points out the first two labels that may be one class typed in
// two ways. It cannot merge them, since "a" and "A" may well be two classes.
func noteNearLabels(t *data.Table) {
	spellings := map[string]string{}
	for _, label := range t.Labels {
		key := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(label), ".0"), ".")
		first, ok := spellings[key]
		if !ok {
			spellings[key] = label
		} else if first != label {
			t.Notes = append(t.Notes, fmt.Sprintf(
				"the labels %.40q and %.40q are different classes; spell them alike if they are one", first, label))
			return
		}
	}
}
