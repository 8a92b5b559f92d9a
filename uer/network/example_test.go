package network_test

import (
	"context"
	"fmt"
	"log"

	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/network"
	"github.com/evenness/evenness/uer/train"
)

// scalar is a network of one weight, whose embedding of row i is weight·i.
type scalar struct {
	weight, grad []float64
	rows         []int
}

func (s *scalar) Parameters() train.Task[float64] {
	return train.Task[float64]{Weights: s.weight, Grad: s.grad}
}

func (s *scalar) Forward(z *mat.Dense[float64], rows []int, _ train.Step[float64]) error {
	s.rows = rows
	z.Resize(len(rows), 1)
	for i, row := range rows {
		z.Set(i, 0, s.weight[0]*float64(row))
	}
	return nil
}

func (s *scalar) Backward(dz *mat.Dense[float64]) {
	for i, row := range s.rows {
		s.grad[0] += dz.At(i, 0) * float64(row)
	}
}

// six is the objective that wants the embedding of row 2 to be 6.
type six struct{}

func (six) Draw(int, uint64) []int { return []int{2} }

func (six) Loss(dz, z *mat.Dense[float64]) (float64, error) {
	miss := z.At(0, 0) - 6
	dz.Set(0, 0, miss)
	return miss * miss / 2, nil
}

func ExampleTask() {
	net := &scalar{weight: []float64{0}, grad: []float64{0}}
	task := network.Task[float64](net, six{}, 50)
	if _, err := train.Run(context.Background(), task, train.Options[float64]{Epochs: 1}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", net.weight[0])
	// Output: 3.000
}
