package column

// This file finds the columns that say which row is which, and so are not features.

import (
	"regexp"
	"strings"
)

// TakeIDs takes the columns "id" and "_id". The first of them holds the rows' ids, unless
// the options name another. No other column does, since a row with a known id replaces
// an item of a collection.
func (r *Roles) TakeIDs() {
	for _, j := range []int{r.Named("id"), r.Named("_id.$oid"), r.Named("_id")} { // MongoDB exports the second
		r.Take(j)
		if r.ID < 0 {
			r.ID = j
		}
	}
}

// The names of the columns that always identify something, such as customer_id, and of those
// that do if their values never repeat.
var (
	idName  = regexp.MustCompile(`(?i:[_ .-]id$|^unnamed: 0(\.\d+)?$)|[a-z]I[dD]$`)
	keyName = regexp.MustCompile(`(?i)^(index|row|rownames|uuid|qid|pid|docid|docno)$`)
)

// NamesKey reports whether a column of this name identifies the rows, if its values never repeat.
func NamesKey(name string) bool { return idName.MatchString(name) || keyName.MatchString(name) }

// TakeKeys takes the free columns that have an identifier's name and distinct values. The
// first that is more than a row counter gives the table its keys.
func (r *Roles) TakeKeys(isDistinct func(j int) bool) {
	if r.Options.Format2 {
		return
	}
	for _, j := range r.Left() {
		if NamesKey(r.names[j]) && isDistinct(j) {
			r.TakeKey(j)
		}
	}
}

// TakeForeignKeys takes the free columns, of the given kinds or of any, that identify something other than
// the row, such as its store. Beside numbers and categories, one with few values may become a category.
func (r *Roles) TakeForeignKeys(mayBeCategories bool, kinds ...Kind) {
	for _, j := range r.Left(kinds...) {
		switch {
		case r.Options.Format2 || !idName.MatchString(r.names[j]):
		case mayBeCategories && ForLearning(r.Options):
			r.Undecided = append(r.Undecided, r.Take(j))
		default:
			r.LeaveOut(j, IsIdentifier)
		}
	}
}

// TakeKey takes a column that identifies the rows within their file.
func (r *Roles) TakeKey(j int) {
	isCounter := func(j int) bool {
		name := strings.ToLower(r.names[j])
		return name == "" || name == "index" || strings.HasPrefix(name, "unnamed: ")
	}
	if r.key < 0 || isCounter(r.key) && !isCounter(j) {
		r.key = j
	}
	if isCounter(j) {
		r.LeaveOut(j, IsCounter)
	} else {
		r.LeaveOut(j, IsIdentifier)
	}
}
