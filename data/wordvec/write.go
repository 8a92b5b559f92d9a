package wordvec

// This file writes word vectors as text.

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
)

// Write writes v as word2vec's text, which [Read] reads.
func (v *Vectors) Write(w io.Writer) error {
	out := bufio.NewWriter(w)
	n, width := v.Values.Dims()
	fmt.Fprintln(out, n, width)
	var line []byte
	for i, word := range v.Words {
		line = append(line[:0], word...)
		for _, value := range v.Values.Row(i) {
			line = strconv.AppendFloat(append(line, ' '), float64(value), 'g', -1, 32)
		}
		if _, err := out.Write(append(line, '\n')); err != nil {
			return err
		}
	}
	return out.Flush()
}
