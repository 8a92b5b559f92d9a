package plot

// This file shows photographs beside their neighbours, before and after learning.

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/jpeg"
	"maps"
	"slices"
	"sync"

	"github.com/evenness/evenness/cmd/evenness/internal/page"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/picture"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

const (
	// So many queries are shown: typical ones, and those that gained and lost most.
	typicalPhotos, gainedPhotos, lostPhotos = 4, 4, 2

	thumbnailSide, thumbnailQuality = 144, 70 // which takes about 5 kB
)

// A PhotoTest is a search among images. Its two tables may be the same one.
type PhotoTest struct {
	Queries, Gallery       *data.Table
	QueryRows, GalleryRows data.Rows // their features
	Asked                  []int     // the queries that have something to find

	// Grade is positive if a row answers a query, and [data.Excluded] if it is not to be shown.
	Grade    func(query, row int) int
	Counts   map[string]int // the classes' sizes in training
	Progress func(done, total int)
}

// Photos returns a few queries, each with its neighbours by the raw features and by the model.
func (t PhotoTest) Photos(ctx context.Context, model *dml.Model) ([]page.PhotoExample, error) {
	before, err := t.neighbours(ctx, t.QueryRows, t.GalleryRows)
	if err != nil {
		return nil, err
	}
	queries, err := model.ForQueries().EmbedRows(ctx, t.QueryRows)
	if err != nil {
		return nil, err
	}
	gallery, err := model.EmbedRows(ctx, t.GalleryRows)
	if err != nil {
		return nil, err
	}
	after, err := t.neighbours(ctx, data.Dense(queries), data.Dense(gallery))
	if err != nil {
		return nil, err
	}
	var examples []page.PhotoExample
	photo := func(t *data.Table, row int) page.Photo {
		return page.Photo{Item: ExampleItem(t, row), Path: t.Text(row)}
	}
	for _, c := range t.choose(before, after) {
		e := page.PhotoExample{Title: c.reason, Query: photo(t.Queries, c.query)}
		for k, hits := range [][]retrieval.Hit{before[c.query], after[c.query]} {
			strip := page.Strip{Name: []string{"untrained", "learned"}[k], Right: t.right(c.query, hits)}
			for _, hit := range hits {
				p := photo(t.Gallery, hit.Row)
				p.Distance, p.Relevant = hit.Distance, t.Grade(c.query, hit.Row) > 0
				strip.Photos = append(strip.Photos, p)
			}
			e.Strips = append(e.Strips, strip)
		}
		examples = append(examples, e)
	}
	return examples, addThumbnails(ctx, examples, t.Progress)
}

func (t PhotoTest) neighbours(ctx context.Context, queries, gallery data.Rows) ([][]retrieval.Hit, error) {
	lists, err := retrieval.NewFilter(t.Queries, t.Gallery).Rank(ctx, queries, retrieval.Documents{Embeddings: gallery},
		retrieval.SearchOptions{K: exampleNeighbours + 1, Progress: t.Progress})
	for query, hits := range lists {
		hits = slices.DeleteFunc(hits, func(h retrieval.Hit) bool { return t.Grade(query, h.Row) == data.Excluded })
		lists[query] = hits[:min(len(hits), exampleNeighbours)]
	}
	return lists, err
}

// right counts the hits that answer a query.
func (t PhotoTest) right(query int, hits []retrieval.Hit) (n int) {
	for _, hit := range hits {
		if t.Grade(query, hit.Row) > 0 {
			n++
		}
	}
	return n
}

// A choice is a query to show, and why.
type choice struct {
	query  int
	reason string
}

// choose returns at most one query of a class. Those that gained most would flatter by themselves, so it
// starts with typical ones: of classes from the largest to the smallest, the query with the median gain.
func (t PhotoTest) choose(before, after [][]retrieval.Hit) (chosen []choice) {
	gains, classes := map[int]int{}, map[string][]int{}
	classOf := func(query int) string {
		if t.Queries.Labels == nil {
			return fmt.Sprint(query)
		}
		return t.Queries.Labels[query]
	}
	for _, query := range t.Asked {
		gains[query] = t.right(query, after[query]) - t.right(query, before[query])
	}
	ascending := slices.SortedStableFunc(slices.Values(t.Asked), func(a, b int) int { return gains[a] - gains[b] })
	for _, query := range ascending {
		classes[classOf(query)] = append(classes[classOf(query)], query)
	}
	add := func(query int, reason string) {
		if count := t.Counts[classOf(query)]; t.Queries.Labels != nil && !t.Queries.HasTags() {
			reason += fmt.Sprintf(", from a class of %d training photos", count)
		}
		chosen = append(chosen, choice{query, reason})
		delete(classes, classOf(query))
	}
	bySize := slice.CommonestFirst(maps.Keys(classes), t.Counts)
	for k, n := 0, min(typicalPhotos, len(bySize)); k < n; k++ {
		own := classes[bySize[k*(len(bySize)-1)/max(1, n-1)]]
		add(own[len(own)/2], "A typical query")
	}
	addExtremes := func(n, sign int, reason string) {
		byChange := func(a, b int) int { return sign * (gains[b] - gains[a]) }
		for _, query := range slices.SortedStableFunc(slices.Values(t.Asked), byChange) {
			if n > 0 && sign*gains[query] > 0 && classes[classOf(query)] != nil {
				add(query, reason)
				n--
			}
		}
	}
	addExtremes(gainedPhotos, +1, "One that gained most")
	addExtremes(lostPhotos, -1, "One that lost most")
	return chosen
}

// addThumbnails decodes each of the examples' photographs once.
func addThumbnails(ctx context.Context, examples []page.PhotoExample, progress func(done, total int)) error {
	uses := map[string][]*page.Photo{}
	for i := range examples {
		e := &examples[i]
		uses[e.Query.Path] = append(uses[e.Query.Path], &e.Query)
		for _, strip := range e.Strips {
			for k, p := range strip.Photos {
				uses[p.Path] = append(uses[p.Path], &strip.Photos[k])
			}
		}
	}
	var counting sync.Mutex
	paths, done := slices.Sorted(maps.Keys(uses)), 0
	return parallel.Try(len(paths), func(i int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		url, err := thumbnail(paths[i])
		for _, p := range uses[paths[i]] {
			p.Thumbnail = url
		}
		counting.Lock()
		defer counting.Unlock()
		done++
		progress(done, len(paths))
		return err
	})
}

// thumbnail returns a small copy of a whole image, as a data URL.
func thumbnail(path string) (template.URL, error) {
	img, err := picture.Open(path)
	if err != nil {
		return "", err
	}
	size := img.Bounds().Size()
	size = size.Mul(thumbnailSide).Div(max(size.X, size.Y, thumbnailSide))
	w, h := max(size.X, 1), max(size.Y, 1)
	var file bytes.Buffer
	small := picture.Resize(img, w, h, image.Rect(0, 0, w, h), picture.Bicubic)
	err = jpeg.Encode(&file, small, &jpeg.Options{Quality: thumbnailQuality})
	return template.URL("data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(file.Bytes())), err
}
