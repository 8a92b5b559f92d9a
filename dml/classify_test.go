package dml_test

// This file tests what a model says of a row: its probabilities, its tags, and "none of these".

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/lsm/ensemble"
)

// overlapping returns rows of two unit normal classes whose means are 2 apart. A tenth of them are rare.
// By Bayes's rule, the log odds that a row is rare are log(1/9) + 2x − 2, where x is its first column.
func overlapping(n int, seed uint64) *data.Table {
	rng := rand.New(rand.NewPCG(seed, 7))
	t := &data.Table{Source: "overlapping", Numbers: mat.New[float32](n, 2)}
	for i := range n {
		label, mean := "common", 0.0
		if i%10 == 0 {
			label, mean = "rare", 2
		}
		copy(t.Numbers.Row(i), []float32{float32(mean + rng.NormFloat64()), float32(rng.NormFloat64())})
		t.Labels = append(t.Labels, label)
	}
	return t
}

func TestConfidenceIsTheProbabilityClassByClass(t *testing.T) {
	slow(t)
	model, test := mustFitChecked(t, overlapping(1000, 1), dml.Options{Steps: 60, Batch: 48}), overlapping(1000, 2)
	predictions, _ := classify(t, model, test, dml.ClassifyOptions{})
	gaps := map[string][]float64{}
	for i, p := range predictions {
		want := 1 / (1 + 9*math.Exp(2-2*float64(test.Numbers.At(i, 0))))
		if p.Label == "common" {
			want = 1 - want
		}
		gaps[p.Label] = append(gaps[p.Label], math.Abs(p.Confidence-want))
	}
	for label, most := range map[string]float64{"common": 0.03, "rare": 0.1} {
		if gap := slice.Mean(gaps[label]); !(gap < most) {
			t.Errorf("the confidence in %q is %v from its probability", label, gap)
		}
	}
}

// tagged returns rows that have each of three tags if its column is high, so some have all and some none.
func tagged(n int, seed uint64) *data.Table {
	rng := rand.New(rand.NewPCG(seed, 8))
	t := &data.Table{Source: "tagged", Numbers: mat.New[float32](n, 3), LabelSeparator: "|"}
	for i := range n {
		var tags []string
		for j, tag := range []string{"a", "b", "c"} {
			has := rng.IntN(2)
			t.Numbers.Set(i, j, float32(has)+0.1*float32(rng.NormFloat64()))
			tags = append(tags, slices.Repeat([]string{tag}, has)...)
		}
		t.Labels = append(t.Labels, strings.Join(tags, "|"))
	}
	return t
}

func TestTagsArePredictedAsSets(t *testing.T) {
	slow(t)
	train, test := tagged(120, 1), tagged(100, 2)
	for name, c := range map[string]struct {
		opts      dml.Options
		mostWrong int
	}{
		"default":               {dml.Options{}, 3},
		"unchecked":             {dml.Options{NoCheck: true}, 3},
		"a loss without a head": {dml.Options{Loss: dml.EuclideanNCA}, 3},

		// Its members learn one tag of each row. To give every row all the tags would get 89 wrong.
		"an ensemble": {dml.Options{Family: ensemble.Family{}}, 30},
	} {
		c.opts.Steps, c.opts.Batch = 100, 32
		predictions, _ := classify(t, mustFitChecked(t, train, c.opts), test, dml.ClassifyOptions{})
		var wrong int
		var confidences []float64
		for i, p := range predictions {
			var got []string
			for _, tag := range p.Tags {
				got, confidences = append(got, tag.Label), append(confidences, tag.Confidence)
			}
			slices.Sort(got)
			if p.Tags == nil || strings.Join(got, "|") != test.Labels[i] {
				wrong++
			}
		}
		// If a row's tags shared a total of 1, their mean would be under 0.6.
		if mean := slice.Mean(confidences); wrong > c.mostWrong || !(mean > 0.8) {
			t.Errorf("%s: %d sets are wrong, and the mean confidence is %v", name, wrong, mean)
		}
	}
}

// textsOf returns a table of the lines of each block, labelled by the block's number.
func textsOf(blocks ...string) *data.Table {
	t := &data.Table{Source: "intents", Texts: []data.TextColumn{{Name: "text"}}}
	for k, block := range blocks {
		for _, line := range strings.Split(block, "\n") {
			t.Labels = append(t.Labels, fmt.Sprint(k))
			t.Texts[0].Values = append(t.Texts[0].Values, strings.TrimSpace(line))
		}
	}
	return t
}

func TestOffTopicTextsAreRejectedAfterThreeIntents(t *testing.T) {
	slow(t)
	model := mustFitChecked(t, textsOf(`where is my parcel
		has my order shipped yet
		track my order please
		my parcel has not arrived
		when will the delivery arrive
		can you track the parcel for me
		the delivery is late
		when will my order arrive
		has the parcel been shipped
		where is the delivery of my order`, `i forgot my password
		reset my password please
		i cannot log in to my account
		my account is locked
		how do i reset the password
		the password does not work
		help me log in
		unlock my account please
		i forgot how to log in
		can you change the password of my account`, `i want a refund
		please refund my payment
		i was charged twice
		can i get my money back
		how do i get a refund
		i want my money back
		the payment was charged to the wrong card
		refund the money to my card
		you charged my card twice
		when will i get the refund`), dml.Options{})
	own := textsOf(`where is my order
		my delivery has not arrived yet
		track the delivery please
		is the parcel late`, `please reset the password
		i cannot log in
		how do i unlock the account
		i forgot the password of my account`, `please refund my money
		my card was charged twice
		can i get a refund
		i want the payment back`)
	others := textsOf(`what is the tallest mountain in peru
		play some quiet jazz
		how long should i boil an egg
		who won the football match yesterday
		translate good morning into polish
		will it snow this weekend
		tell me a joke about penguins
		book a table for four tonight
		why do cats purr
		my bicycle has a flat tyre`)
	opts := dml.ClassifyOptions{Reject: 0.05}
	_, refused := classify(t, model, own, opts)
	_, caught := classify(t, model, others, opts)
	if got := accuracyOf(t, model, own); got < 0.9 || refused > 0.13 || caught < 0.7 {
		t.Errorf("accuracy is %v; it rejects %v of its own texts, and %v of others", got, refused, caught)
	}
}

func TestDenseFeaturesOfATextAreNotUnknown(t *testing.T) {
	table := texts()
	model := mustFit(t, table, dml.Options{Steps: 5})
	rows, _ := model.Pipeline().Transform(table)
	var b data.Batch[float32]
	if err := rows.Read(&b, []int{0}); err != nil {
		t.Fatal(err)
	}
	features, _ := model.Dims()
	dense := mat.New[float32](2, features) // The second row has no feature.
	columns, values := b.Sparse.Row(0)
	for k, j := range columns {
		dense.Set(0, int(j), values[k])
	}
	got, err := model.ClassifyRows(t.Context(), data.Dense(dense), dml.ClassifyOptions{})
	if err != nil || got[0].Unknown || got[0].Label != table.Labels[0] || !got[1].Unknown {
		t.Errorf("got %+v, %v", got, err)
	}
}

// A held-out row is a little less like its own class's training rows than chance would have it. A classifier
// that learned from this would give each training row any label but its own.
func TestRandomLabelsDoNotTurnTheClassifierUpsideDown(t *testing.T) {
	slow(t)
	for seed := range uint64(3) {
		table := blobs(60, 4, seed)
		rand.New(rand.NewPCG(seed, 4)).Shuffle(60, reflect.Swapper(table.Labels))
		model := mustFitChecked(t, table, dml.Options{Steps: 20})
		check, _ := model.Check()
		if own := accuracyOf(t, model, table); own < 0.2 || check.Accuracy > 0.35 { // Chance is 0.2.
			t.Errorf("seed %d: accuracy is %v on its own rows, and %v on held-out ones", seed, own, check.Accuracy)
		}
	}
}
