package lstm

import (
	"fmt"
	"io"

	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/internal/atomicfile"
	"github.com/evenness/evenness/internal/fromfile"
	"github.com/evenness/evenness/mat"
)

const classifierKind = "classifier"

// Save writes the classifier to path, as the state_dict of an nn.LSTM and an
// nn.Linear that are named lstm and output. A failure leaves any file that was
// there whole.
func (c *Classifier[T]) Save(path string) error { return atomicfile.Write(path, c.Write) }

// Write writes to w what [Classifier.Save] writes to a file.
func (c *Classifier[T]) Write(w io.Writer) error {
	f := modelfile.New(classifierKind)
	f.Set("settings", c.settings)
	c.layer.Store(f, "lstm.")
	c.output.Store(f, "output.")
	return f.Write(w)
}

// LoadClassifier is [ReadClassifier] for the file at path, which its errors name.
func LoadClassifier[T mat.Float](path string) (*Classifier[T], error) {
	return fromfile.Read(path, ReadClassifier[T])
}

// ReadClassifier reads what [Classifier.Write] wrote, in either precision.
func ReadClassifier[T mat.Float](r io.Reader) (*Classifier[T], error) {
	f, err := modelfile.Read(r, classifierKind)
	if err != nil {
		return nil, err
	}
	shape, err := StoredConfig(f, "lstm.")
	if err != nil {
		return nil, err
	}
	output, err := modelfile.Floats[T](f, "output.weight", -1, shape.Outputs())
	if err != nil || len(output) == 0 {
		return nil, fmt.Errorf("%w: it has no output layer of %d inputs", modelfile.ErrDamaged, shape.Outputs())
	}
	c := newClassifier[T](shape, len(output)/shape.Outputs())
	if err := f.Get("settings", &c.settings); err != nil {
		return nil, err
	}
	if err := c.layer.Restore(f, "lstm."); err != nil {
		return nil, err
	}
	if err := c.output.Restore(f, "output."); err != nil {
		return nil, err
	}
	return c, nil
}
