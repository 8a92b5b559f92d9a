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

// keyName matches the names of columns that identify something, such as customer_id.
var keyName = regexp.MustCompile(`(?i:^(index|row|uuid|qid|pid|docid|docno|unnamed: 0(\.\d+)?)$|[_ .-]id$)|[a-z]I[dD]$`)

// TakeKeys takes the free columns that have the name of an identifier and pass a test. The
// first that is more than pandas' row counter gives the table its keys.
func (r *Roles) TakeKeys(test func(j int) bool) {
	for _, j := range r.Left() {
		if keyName.MatchString(r.names[j]) && test(j) {
			r.TakeKey(j)
		}
	}
}

// TakeKey takes one column that identifies something.
func (r *Roles) TakeKey(j int) {
	isCounter := func(j int) bool {
		name := strings.ToLower(r.names[j])
		return name == "" || name == "index" || strings.HasPrefix(name, "unnamed: ")
	}
	r.Take(j)
	if r.key < 0 || isCounter(r.key) && !isCounter(j) {
		r.key = j
	}
	if r.Options.Schema == nil {
		r.Notef("%s %s is not used as a feature; Options.ID makes it the rows' ids", r.noun, r.Quoted(j))
	}
}
