package data

// This file hashes rows, so that duplicates can be found without comparing every pair.

import (
	"context"
	"math"
	"slices"
	"unicode"
)

// Fingerprints returns a hash of each row. Rows with the same values have the same
// one, whether they are dense or sparse, and others almost never do.
func Fingerprints(ctx context.Context, rows Rows) ([]uint64, error) {
	n, _ := rows.Dims()
	hashes := make([]uint64, n)
	err := EachBatch(ctx, rows, func(first int, b *Batch[float32]) error {
		size, _ := b.Dims()
		for i := range size {
			if b.IsSparse {
				hashes[first+i] = hashValues(b.Sparse.Row(i))
			} else {
				hashes[first+i] = hashValues(nil, b.Dense.Row(i))
			}
		}
		return nil
	})
	return hashes, err
}

// hashValues hashes the nonzeros of a row, which is dense if columns is nil.
func hashValues(columns []int32, values []float32) (sum uint64) {
	for k, v := range values {
		if columns != nil {
			k = int(columns[k])
		}
		if v != 0 {
			sum += mixBits(uint64(k)<<32 | uint64(math.Float32bits(v)))
		}
	}
	return sum
}

// mixBits mixes the bits of x, as the last step of SplitMix64 does.
func mixBits(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// fingerprints returns a hash of each row's numbers, categories and texts. Letter case
// is ignored, and so are a text's spaces and punctuation. An image counts by its file's bytes.
func (t *Table) fingerprints(ctx context.Context) (hashes []uint64, err error) {
	switch {
	case t.Numbers != nil:
		hashes, err = Fingerprints(ctx, Dense(t.Numbers))
	case t.Sparse != nil:
		hashes, err = Fingerprints(ctx, Sparse(t.Sparse))
	case t.OnDisk != nil:
		hashes, err = Fingerprints(ctx, t.OnDisk)
	default:
		hashes = make([]uint64, t.Len())
	}
	if err != nil {
		return nil, err
	}
	texts, err := t.Contents(ctx)
	for k, column := range slices.Concat(t.Categories, texts) {
		for i, value := range column.Values {
			h := mixBits(hashes[i] + 1)
			for _, r := range value {
				if k < len(t.Categories) || !unicode.IsSpace(r) && !unicode.IsPunct(r) {
					h = mixBits(h + uint64(unicode.ToUpper(r)))
				}
			}
			hashes[i] = h
		}
	}
	return hashes, err
}
