package retrieval

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/nearest"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// DefaultK is the number of neighbours when the options do not say.
const DefaultK = 10

// SearchOptions controls [Index.Search]. The zero value finds [DefaultK] neighbours.
type SearchOptions struct {
	K int

	// MaxDistance, unless it is 0, leaves out the rows that are farther than this.
	// They are dropped as they are met, so K may be huge.
	MaxDistance float64

	// Self says that the queries are the gallery's own rows, in order. Row i is
	// then left out of query i's list, though its duplicates are not.
	Self bool

	// Progress, if set, is told from time to time how many queries are done.
	Progress func(done, total int)
}

// Nearest returns the k rows nearest to query, nearest first, or all the rows
// if there are fewer. It panics unless query is as wide as the gallery.
func (x *Index) Nearest(query []float32, k int) ([]Neighbour, error) {
	if k == 0 {
		return nil, nil
	}
	lists, err := x.Search(context.Background(), data.Dense(mat.FromSlice(1, len(query), query)), SearchOptions{K: k})
	if err != nil {
		return nil, err
	}
	return lists[0], nil
}

// Search returns each query's K nearest rows, nearest first, or all the rows if
// there are fewer. It panics unless the queries are as wide as the gallery.
func (x *Index) Search(ctx context.Context, queries data.Rows, opts SearchOptions) ([][]Neighbour, error) {
	k := depth(opts.K)
	n, _ := queries.Dims()
	lists := make([][]Neighbour, n)
	err := x.rank(ctx, &ranking{
		queries: queries, self: opts.Self, maxDistance: opts.MaxDistance, progress: opts.Progress,
		depth: func(int) int { return k },
		visit: func(query int, found []key) { lists[query] = asNeighbours(found) },
	})
	if err != nil {
		return nil, err
	}
	return lists, nil
}

func asNeighbours(found []key) []Neighbour {
	list := make([]Neighbour, len(found))
	for r, c := range found {
		list[r] = Neighbour{c.Row(), c.Distance()}
	}
	return list
}

// depth returns the number of neighbours that an option K asks for.
func depth(k int) int {
	if k < 0 {
		panic(fmt.Sprintf("retrieval: %d neighbours", k))
	}
	return cmp.Or(k, DefaultK)
}

// ranking is a request to rank the gallery for each of some queries.
type ranking struct {
	queries     data.Rows
	self        bool
	maxDistance float64
	progress    func(done, total int)

	// These two are called from several goroutines. found is sorted, and is
	// valid only during the call.
	depth func(query int) int
	visit func(query int, found []key)
}

const (
	maxGroup   = 10 * stripRows // queries that share one pass over the gallery
	groupDepth = 1 << 16        // neighbours that a group may seek in all, which bounds its memory
	partBlocks = 4              // the fewest blocks that are worth a thread
)

// rank works through the queries in waves, with a group of them for each
// thread. Too few queries to share out form one group, which shares out the
// gallery instead. Exact results do not depend on how the work was divided.
func (x *Index) rank(ctx context.Context, r *ranking) error {
	n, cols := r.queries.Dims()
	if cols != x.cols || r.self && n != x.rows {
		panic(fmt.Sprintf("retrieval: %d×%d queries for a %d×%d gallery", n, cols, x.rows, x.cols))
	}
	deepest := 1
	for i := range n {
		deepest = max(deepest, min(r.depth(i), x.rows))
	}
	if x.dense != nil && n > 0 {
		x.dense.prepare(deepest)
	}
	threads := parallel.Threads()
	groups, parts := min(threads, n), 1
	if x.dense != nil && n <= stripRows {
		groups, parts = 1, max(1, min(threads, x.dense.blocks/partBlocks))
	}
	wave := groups * max(stripRows, min(groupDepth/deepest/stripRows*stripRows, maxGroup))
	errs := make([]error, groups)
	for done := 0; done < n; {
		if err := ctx.Err(); err != nil {
			return err
		}
		first, size := done, min(wave, n-done)
		parallel.For(groups, parallel.Func(func(g int) {
			errs[g] = x.rankGroup(r, first+g*size/groups, first+(g+1)*size/groups, parts)
		}))
		for _, err := range errs {
			if err != nil {
				return err
			}
		}
		done += size
		if r.progress != nil {
			r.progress(done, n)
		}
	}
	return nil
}

// group is some queries on their way through the gallery, which is divided into
// parts. As a parallel job, it scans one part.
type group struct {
	index   *Index
	rows    []int
	queries data.Batch[float32]
	parts   int
	lists   []shortlist // one for each query in the first part, then in the second, …
}

// rankGroup ranks the gallery for queries from to to-1.
func (x *Index) rankGroup(r *ranking, from, to, parts int) error {
	if from == to {
		return nil
	}
	g := parallel.Get[group]()
	defer parallel.Put(g)
	g.index, g.rows, g.parts = x, appendRange(g.rows[:0], from, to), parts
	if err := r.queries.Read(&g.queries, g.rows); err != nil {
		return err
	}
	if g.queries.IsSparse != (x.sparse != nil) {
		switchStorage(&g.queries)
	}
	if i := firstUnrankable(&g.queries); i >= 0 {
		return &RowError{Row: from + i, IsQuery: true, Err: errUnrankable}
	}
	size, limit := to-from, nearest.Beyond(r.maxDistance)
	g.lists = slices.Grow(g.lists[:0], parts*size)[:parts*size]
	for i := range g.lists {
		query, skip := from+i%size, -1
		if r.self {
			skip = query
		}
		g.lists[i].reset(r.depth(query), skip, limit)
	}
	parallel.For(parts, g)
	for i := range size {
		list := &g.lists[i]
		for part := 1; part < parts; part++ {
			list.best = append(list.best, g.lists[part*size+i].best...)
		}
		nearest.Sort(list.best)
		r.visit(from+i, list.best[:min(list.k, len(list.best))])
	}
	return nil
}

func (g *group) Do(part int) {
	lists := g.lists[part*len(g.rows):][:len(g.rows)]
	if dense := g.index.dense; dense != nil {
		blocks := dense.blocks
		dense.scan(&g.queries.Dense, lists, part*blocks/g.parts, (part+1)*blocks/g.parts)
	} else {
		g.index.sparse.scan(&g.queries.Sparse, lists)
	}
	for i := range lists {
		lists[i].settle()
	}
}

// switchStorage makes a dense batch sparse, or a sparse one dense.
func switchStorage(b *data.Batch[float32]) {
	n, d := b.Dims()
	if !b.IsSparse {
		b.Nonzeros()
		b.IsSparse = true
		return
	}
	b.IsSparse = false
	b.Dense.Resize(n, d)
	clear(b.Dense.Data())
	for i := range n {
		columns, values := b.Sparse.Row(i)
		for k, j := range columns {
			b.Dense.Set(i, int(j), values[k])
		}
	}
}
