package store

// This file finds rows by their label and metadata.
//
// A row's label, and each of its keys with its value, is a tag. Tags are hashed
// into a fixed number of buckets, and each bucket lists the rows that have one of
// its tags. So a key whose every value is different, such as a time, costs four
// bytes a row and no more. The rows that pass a filter are all in the shortest of
// its tags' lists, along with some that do not, and each is checked before it is found.

const buckets = 1 << 12

// bucketOf hashes a tag, by FNV-1a. A label has the key "".
func bucketOf[S string | []byte](key, value S) int {
	hash := uint32(2166136261)
	for _, part := range [...]S{key, value} {
		for i := range len(part) {
			hash = (hash ^ uint32(part[i])) * 16777619
		}
		hash *= 16777619
	}
	return int((hash ^ hash>>16) % buckets)
}

func (t *Table) addTags(row int, r *Row) {
	if len(r.label) > 0 {
		t.addTag(row, bucketOf(nil, r.label))
	}
	for key, value := range r.pairs {
		t.addTag(row, bucketOf(key, value))
	}
}

func (t *Table) addTag(row, bucket int) {
	if t.tagged == nil {
		t.tagged = make([][]int32, buckets)
	}
	if rows := t.tagged[bucket]; len(rows) == 0 || rows[len(rows)-1] != int32(row) {
		t.tagged[bucket] = append(rows, int32(row))
	}
}

// A Filter passes the rows that have its label, unless that is "", and all its metadata.
type Filter struct {
	Label string
	Meta  map[string]string
}

// IsEmpty reports whether f passes every row.
func (f Filter) IsEmpty() bool { return f.Label == "" && len(f.Meta) == 0 }

// Candidates returns ascending rows, among which are all that pass a filter that is
// not empty. They stay valid for the table's current View.
func (t *Table) Candidates(f Filter) []int32 {
	if t.tagged == nil {
		return nil
	}
	var tags []int
	if f.Label != "" {
		tags = append(tags, bucketOf("", f.Label))
	}
	for key, value := range f.Meta {
		tags = append(tags, bucketOf(key, value))
	}
	shortest := tags[0]
	for _, tag := range tags {
		// Ties go to the lower bucket, so that the order of a map decides nothing.
		if more := len(t.tagged[tag]) - len(t.tagged[shortest]); more < 0 || more == 0 && tag < shortest {
			shortest = tag
		}
	}
	return t.tagged[shortest]
}

// Passes reports whether a row is alive and passes a filter.
func (v *View) Passes(row int, f Filter) bool {
	if alive := v.IsAlive(row); !alive || f.IsEmpty() {
		return alive
	}
	r := v.Row(row)
	if f.Label != "" && f.Label != string(r.label) {
		return false
	}
	matched := 0
	for key, value := range r.pairs {
		if want, ok := f.Meta[string(key)]; ok && want == string(value) {
			matched++
		}
	}
	return matched == len(f.Meta)
}
