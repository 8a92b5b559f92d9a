package objective

// This file starts a head from one that was trained before.

// A WarmHead is a [HeadTrainer] that can take over what another head learned.
type WarmHead interface {
	// Adopt gives a label the weights of one of the other head's. It must follow Start.
	Adopt(label int, from *Head, column int)
}

func (l *headLoss[T]) Adopt(label int, from *Head, column int) {
	h, b := split(l.stored)
	components, _ := h.Dims()
	for c := range components {
		h.Set(c, label, T(from.Weights.At(c, column))/l.gain)
	}
	b[label] = (T(from.Bias[column]) - l.prior[label]) / l.gain
}
