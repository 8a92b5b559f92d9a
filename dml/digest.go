package dml

// This file reads and compares models without copying their weights.

import "github.com/evenness/evenness/data/modelfile"

// Decode is [Read] for a file's bytes. A pretrained encoder shares them, so they must not change.
func Decode(b []byte) (*Model, error) {
	f, err := modelfile.Decode(b, "")
	if err != nil {
		return nil, err
	}
	return fromFile(f)
}

// Digest returns a hash of all that m would save, apart from the name under which a pretrained encoder was
// loaded. Models that embed differently have different digests.
func (m *Model) Digest() string {
	f := m.file()
	if e := m.Pretrained(); e != nil {
		query, document := e.Prefixes()
		if m.Pipeline().ReadsQueries() {
			document = query
		}
		f.Set("pretrained", []string{query, document}) // in place of the encoder's name and prefixes
	}
	return f.Digest()
}
