package lm

import (
	"errors"
	"strings"
	"testing"

	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/uer/pgd"
)

func TestGuards(t *testing.T) {
	text, err := NewText(strings.Repeat("the cat sat on a mat\nand a dog ran to the door\n", 40))
	if err != nil {
		t.Fatal(err)
	}
	opts := Default()
	opts.Hidden, opts.Training.Rate, opts.Training.Epochs = 64, 5, 3
	if _, _, err := Train(t.Context(), text, nil, opts); !errors.Is(err, lstm.ErrDiverged) {
		t.Errorf("a large rate: got %v", err)
	}

	// There are 400 million weights, of 1.5 GiB. Adam holds four copies, and saving makes two more.
	opts = Default()
	opts.Hidden, opts.Training.Optimizer.Method = 5000, pgd.Adam
	_, _, err = Train(t.Context(), text, nil, opts)
	if !errors.Is(err, lstm.ErrOptions) || !strings.Contains(err.Error(), "needs about 9.2 GiB") {
		t.Errorf("a large network: got %v", err)
	}
}
