package journal

// This file reads what is left of a damaged journal.

import (
	"math"
	"path/filepath"
)

// Salvage gives keep every record of the folder's journal that passes its checksums, in order,
// whether or not its batch is whole. If the file ends within a record, keep also gets the start
// of that, with isCut set. Salvage returns the number of bytes that are damaged or known to be missing.
func Salvage(dir string, keep func(r Record, isCut bool) error) (lost int64, err error) {
	var damaged, missing int64
	err = withReader(filepath.Join(dir, DataName), func(r *reader) error {
		missing = max(0, r.sealed-r.end)
		for r.offset < r.end {
			h, payload, err := r.next()
			if err != nil {
				return err
			}
			rest := r.end - r.offset - headerSize
			switch {
			case payload != nil && h.kind == 0:
			case payload != nil:
				err = keep(Record{h.kind, payload}, false)
			case h.kind != 0 && rest < min(int64(h.length), math.MaxInt):
				missing = max(missing, int64(h.length)-rest)
				payload = make([]byte, rest)
				if _, err := r.file.ReadAt(payload, r.end-rest); err != nil && rest > 0 {
					return err
				}
				return keep(Record{h.kind, payload}, true)
			default:
				var next int64
				next, err = r.findHeader(r.offset+1, func(header) bool { return true })
				damaged += next - r.offset
				r.seek(next)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return damaged + missing, err
}
