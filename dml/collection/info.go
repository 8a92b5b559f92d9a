package collection

// Info describes a collection.
type Info struct {
	Items     int   // the number of items
	Passages  int   // the number of embeddings, of which a long text has several
	Width     int   // the length of an embedding
	Cells     int   // the number of cells in the index, or 0 if every search is exact
	Bytes     int64 // the size of the rows, which are both in memory and on the disk
	DeadBytes int64 // the part of Bytes that deleted and replaced items take, until the next compaction

	// Err is why indexing or compaction last failed in the background, or nil. Such a
	// failure loses nothing, and the work is tried again after further writes.
	Err error
}

// Info describes the collection as it is now.
func (c *Collection) Info() Info {
	s := c.snapshot()
	info := Info{
		Items: s.rows.Items(), Passages: s.rows.Live(), Width: s.dense + s.sparse,
		Bytes: s.rows.Bytes, DeadBytes: s.rows.DeadBytes,
	}
	if err := c.maintenance.err.Load(); err != nil {
		info.Err = *err
	}
	if s.index != nil {
		info.Cells = s.index.Cells()
	}
	return info
}
