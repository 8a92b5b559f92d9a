package trial

import (
	"cmp"

	"github.com/evenness/evenness/dml"
)

// Checked returns o with the settings that a model's check chose, for a fit from
// pairs. Trials can then do without a check of their own. To dml, an option of −1 means none.
func Checked(o dml.Options, model *dml.Model) dml.Options {
	s := model.Settings()
	o.NoCheck, o.Blend, o.Symmetric = true, cmp.Or(s.Blend, -1), model.Symmetric() && !s.QueryOnly
	if o.Learner == nil && !o.Paper {
		o.Loss, o.Rate, o.Steps, o.Negatives = s.Loss, s.Rate, max(s.Steps, 1), cmp.Or(s.Negatives, -1)
	}
	return o
}
