package column

// This file finds the column that holds the paths of images.

import (
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
)

// manyNumbers is the most numbers that may stand beside images unasked. More are features that were made of them.
const manyNumbers = 16

// TakeImages makes the column of images the only text, if the options let it and there is one. cells
// gives a sample of a column. It follows [Roles.FollowOptions].
func (r *Roles) TakeImages(cells func(j int) []string) error {
	if r.Options.Format2 {
		return nil
	}
	use, candidates := r.Options.ImageUse(), r.Texts
	if candidates == nil {
		candidates = r.Left(Words, Prose)
		if r.ID >= 0 && use == data.ImagesRequired {
			candidates = append(candidates, r.ID)
		}
	}
	where := func(test func([]string) bool) []int {
		return slices.DeleteFunc(slices.Clone(candidates), func(j int) bool { return !test(cells(j)) })
	}
	found := where(func(cells []string) bool { return check.AreImageFiles(cells, r.Options.ImageFolder) })
	switch {
	case use == data.ImagesRequired && len(r.Texts) == 1:
		found = r.Texts
	case use == data.ImagesRequired && len(found) == 0:
		found = where(check.AreImageNames) // whose missing files are named later
		if len(found) == 0 {
			return check.ErrNoImages
		}
	case use == data.ImagesRequired:
	case len(found) == 0, len(r.Texts) > 1, r.Options.Schema != nil:
		return nil
	case use == data.ImagesRefused && r.Texts == nil && r.hasOnlyLabelBeside(found[0]):
		return check.NeedsImageEncoder(nil)
	case use == data.ImagesRefused:
		return nil
	case r.Texts == nil && (r.Options.Columns != nil || r.Left(Vector) != nil || len(r.Left(Number)) > manyNumbers):
		return nil
	}
	if r.Model.Images && slices.Contains(found, r.Named(r.Model.Texts[0])) {
		found = []int{r.Named(r.Model.Texts[0])}
	}
	if len(found) > 1 {
		return r.Errorf("the %ss %s may each hold the images; name one with Options.Text", r.noun, r.list(found, ""))
	}
	r.Texts, r.HasImages = r.TakeAll(found), true
	return nil
}

// hasOnlyLabelBeside reports whether nothing but column j could be a feature.
func (r *Roles) hasOnlyLabelBeside(j int) bool {
	others := slices.DeleteFunc(r.Left(), func(k int) bool { return k == j || k == r.Named("id") })
	mayBeLabel := len(others) == 1 && r.Label < 0 && r.Columns[others[0]].Kind < Prose &&
		r.Columns[others[0]].Kind != Vector && r.Options.Labels == data.LabelsRequired
	return r.Options.Columns == nil && r.Categories == nil && (len(others) == 0 || mayBeLabel)
}

// TakeImageLabel takes the labels of images if they are not yet known. Where they are required, they may be
// the only column that is left, or the only one of words. Elsewhere the column must have a usual name.
func (r *Roles) TakeImageLabel() {
	if r.Label >= 0 || r.Options.Label != "" || r.Options.Labels == data.LabelsIfNamed {
		return
	}
	candidates := r.Left()
	if len(candidates) > 1 {
		candidates = r.Left(Words, Prose)
	}
	usual := slices.DeleteFunc([]int{r.Named("class"), r.Named("category"), r.Named("labels")},
		func(j int) bool { return j < 0 })
	isBarePair := len(r.Columns) == 2 && r.names[0] == ""
	if len(usual) > 0 || r.Options.Labels != data.LabelsRequired && !isBarePair {
		candidates = usual
	}
	if len(candidates) == 1 {
		r.Label = r.Take(candidates[0])
		r.Notef("%s %s is taken for the labels; Options.Label names another", r.noun, r.Quoted(r.Label))
	}
}
