package evaluate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evenness/evenness/cmd/evenness/internal/comparison"
	"github.com/evenness/evenness/cmd/evenness/internal/page"
	"github.com/evenness/evenness/cmd/evenness/internal/show"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/tune/compare"
)

var componentsColumn = comparison.SettingColumn("components", func(row compare.Row) int { return row.Components })

func protocolNote(r *compare.Result) string {
	if r.Splits {
		return comparison.ProtocolNote(r.Trials, r.Seeds, "random splits")
	}
	return comparison.ProtocolNote(r.Trials, r.Seeds, "seeds")
}

// metricTables returns the tables of compare for labelled rows. frequent is the value of --frequent.
func metricTables(r *compare.Result, fit dml.Options, frequent int) *page.Page {
	loss := cmp.Or(fit.Loss, dml.NCA)
	if fit.Paper {
		loss = cmp.Or(fit.Loss, dml.Pair) + " (the paper's algorithm)"
	}
	rule := "the largest, which hold half of the training rows"
	if frequent > 0 {
		rule = fmt.Sprintf("those with over %d training rows", frequent)
	}
	var classes, sizes []comparison.Column
	for _, label := range r.Chosen {
		classes = append(classes, comparison.Column{
			Heading: fmt.Sprintf("%s (%d)", show.Label(label), r.Counts[label]),
			Cell:    func(row compare.Row) string { return comparison.ShowEstimate(row.Classes[label], 100, 1) },
		})
	}
	for i, size := range r.Sizes {
		sizes = append(sizes, comparison.Column{
			Heading: fmt.Sprintf("at %d", size),
			Cell:    func(row compare.Row) string { return comparison.ShowEstimate(row.BySize[i], 100, 1) },
		})
	}
	learned := slices.DeleteFunc(slices.Clone(r.Rows), func(row compare.Row) bool {
		return row.Method == compare.Euclidean
	})
	precision := fmt.Sprintf("Precision@%d (%%)", r.K)

	p := &page.Page{Notes: []string{protocolNote(r), fmt.Sprintf("The penalties' loss is %s.", loss)}}
	if fit.Family != nil {
		p.Notes[1] = fmt.Sprintf("The penalties act on the %s model.", fit.Family.Name())
	}
	p.Tables = []page.Table{
		comparison.MethodTable(precision, "Frequent classes are "+rule+".", r.Rows,
			comparison.FigureColumn("all", "precision_at_k", 100, 1),
			comparison.FigureColumn("frequent", "head", 100, 1),
			comparison.FigureColumn("infrequent", "tail", 100, 1),
			comparison.FigureColumn("macro", "macro", 100, 1)),
		comparison.MethodTable(precision+" of chosen classes",
			"In brackets is the number of training rows.", r.Rows, classes...),
	}
	if len(learned) == 0 {
		return p
	}
	settings := []comparison.Column{
		comparison.LambdaColumn,
		{Heading: "search", Cell: func(row compare.Row) string { return cmp.Or(row.Variant, "as is") }},
		comparison.SettingColumn("steps", func(row compare.Row) int { return row.Steps }),
		componentsColumn,
		comparison.SettingColumn("needed", func(row compare.Row) int { return row.Needed }),
	}
	p.Tables = append(p.Tables,
		comparison.MethodTable("Chosen settings, and validation precision (%) by number of components",
			"Needed is the fewest components within half a point of the method's best.", learned,
			append(settings, sizes...)...),
		comparison.MethodTable("Diversity and time",
			"Correlation is the components' mean |cosine|. Evenness is 0 when all vary alike.", learned,
			comparison.MeanColumn("correlation", "mean_abs_cosine", 3),
			comparison.MeanColumn("evenness", "evenness", 3),
			comparison.MeanColumn("effective rank", "effective_rank", 1),
			comparison.MeanColumn("seconds a fit", "seconds", 2)))
	return p
}

// searchTables returns the tables of compare for pairs.
func searchTables(r *compare.Result) *page.Page {
	p := &page.Page{Notes: []string{protocolNote(r)}}
	for _, row := range r.Rows {
		if bm25, ok := row.Figures["bm25_ndcg_at_k"]; ok {
			p.Notes = append(p.Notes, fmt.Sprintf("The nDCG of BM25 is %s.", comparison.ShowEstimate(bm25, 100, 1)))
		}
	}
	p.Tables = []page.Table{comparison.MethodTable(fmt.Sprintf("The first %d documents (%%)", r.K), "", r.Rows,
		comparison.FigureColumn("nDCG", "ndcg_at_k", 100, 1),
		comparison.FigureColumn("MRR", "mrr_at_k", 100, 1),
		comparison.FigureColumn("recall", "recall_at_k", 100, 1),
		comparison.LambdaColumn, componentsColumn,
		comparison.MeanColumn("effective rank", "effective_rank", 1),
		comparison.MeanColumn("seconds a fit", "seconds", 2))}
	return p
}
