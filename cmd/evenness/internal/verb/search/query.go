package search

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math"
	"strconv"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/mat"
)

// queryFlags say what to search for, and how far.
type queryFlags struct {
	path, typed string  // one of them is ""
	maxDistance float64 // as the library takes it, with 0 for no limit
	meaningOnly bool
}

func addQueryFlags(flags *flag.FlagSet) *queryFlags {
	f := new(queryFlags)
	flags.StringVar(&f.typed, "query", "", "one `QUERY`, in place of a file of them")
	flags.Float64Var(&f.maxDistance, "threshold", 0, "leave out the rows that are farther than this `DISTANCE`")
	flags.BoolVar(&f.meaningOnly, "meaning-only", false,
		"with a pretrained encoder, rank by distance alone, and not by exact words too")
	return f
}

// checkModel refuses --meaning-only unless a search with the model, which may be nil, matches words too.
func checkModel(env *cli.Env, model *dml.Model) error {
	return env.RefuseIgnored(cli.Ignored(model == nil || !model.Hybrid(),
		"unless the model is a pretrained encoder of texts alone", "meaning-only"))
}

// check refuses flags that do not fit together. args holds the file of queries, if there is one,
// or several images.
func (f *queryFlags) check(env *cli.Env, in *input.Flags, args []string) error {
	f.path = cmp.Or(args...)
	switch {
	case !(f.maxDistance >= 0):
		return cli.Usagef("--threshold is a distance, and cannot be %v", f.maxDistance)
	case env.Given("query") == (f.path != ""):
		return cli.Usagef("give either a file of queries or --query")
	case f.path == "" && strings.TrimSpace(f.typed) == "":
		return cli.Usagef("--query is empty")
	case env.Given("threshold"):
		f.maxDistance = max(f.maxDistance, math.SmallestNonzeroFloat64)
	}
	return in.AcceptImages(args)
}

// suggestTyping points to --query if the file of queries does not exist, since its name may have
// been meant as the query.
func suggestTyping(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; a query that is not in a file goes after --query", err)
	}
	return err
}

// embedTyped embeds a query from the command line, as a table of one row.
func embedTyped(env *cli.Env, e input.Embedder, typed string) (*input.StreamedTable, error) {
	text, z, err := parseQuery(env, e.Pipeline, typed)
	if err == nil && text != "" {
		z, err = e.Model.EmbedText(text)
	} else if err == nil {
		z, err = e.Model.Embed(z)
	}
	if err != nil {
		return nil, cli.Usagef("--query: %v", err)
	}
	return &input.StreamedTable{Table: typedTable(typed), Embeddings: oneRow(z)}, nil
}

// oneRow returns a vector as a table's rows.
func oneRow(x []float32) data.Rows { return data.Dense(mat.FromSlice(1, len(x), x)) }

// typedTable returns a table whose only row shows a query from the command line.
func typedTable(typed string) *data.Table {
	return &data.Table{Source: "--query", Texts: []data.TextColumn{{Values: []string{typed}}}}
}

// parseQuery returns a query from the command line as a text or as numbers, whichever the pipeline reads.
func parseQuery(env *cli.Env, p *feature.Pipeline, typed string) (text string, x []float32, err error) {
	if p.Schema().Images {
		return "", nil, errors.New("this model reads images, not texts; give the path of one, without --query")
	}
	if e := (input.Embedder{Pipeline: p}).Encoder(); e != nil {
		input.NoteLongTexts(env, e, typedTable(typed), "")
		return typed, nil, nil
	}
	if p.HasText() {
		if columns, _, err := p.Text(typed, nil); err == nil && !p.Recognizes(columns) {
			env.Warnf("the query has no known word, so its neighbours mean nothing")
		}
		return typed, nil, nil
	}
	if p.Schema().Categories != nil {
		return "", nil, errors.New("this model reads categories, so a query needs a file that names its columns")
	}
	if x, err = parseNumbers(typed); err != nil {
		return "", nil, fmt.Errorf("%w; this model reads %d numbers", err, p.Schema().Numbers)
	}
	features, err := p.Vector(x)
	if len(features) == len(x) { // Otherwise the model must see the gaps, to mark them.
		x = features
	}
	return "", x, err
}

// parseNumbers reads a list such as "1, 2.5", "[1 2.5]" or "1; 2,5". An empty
// place between two separators is NaN.
func parseNumbers(list string) (x []float32, err error) {
	list = strings.ReplaceAll(strings.Trim(list, "[]() \t\r\n"), "−", "-")
	var fields []string
	switch {
	case strings.Contains(list, ";"):
		fields = strings.Split(strings.ReplaceAll(list, ",", "."), ";")
	case strings.Contains(list, ","):
		fields = strings.Split(list, ",")
	default:
		fields = strings.Fields(list)
	}
	for _, field := range fields {
		v, err := strconv.ParseFloat(cmp.Or(strings.TrimSpace(field), "NaN"), 32)
		if errors.Is(err, strconv.ErrSyntax) {
			return nil, fmt.Errorf("%.40q is not a number", field)
		}
		x = append(x, float32(v))
	}
	return x, nil
}
