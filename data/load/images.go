package load

// This file makes a table of image files, and checks the files that any table of images names.

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/picture"
	"github.com/evenness/evenness/internal/parallel"
)

// Images returns the table whose rows are some image files. Their paths, as given, are the ids.
func Images(paths []string, opts Options) (*data.Table, error) {
	t := &data.Table{Source: "the images", HasImages: true, IDs: slices.Clone(paths), IDsArePaths: true}
	t.Texts, opts.ImageFolder = []data.TextColumn{{Name: data.ImageColumn, Values: slices.Clone(paths)}}, ""
	if len(paths) == 1 {
		t.Source = paths[0]
	}
	err := check.Plain(opts.ReadOptions)
	if opts.ImageUse() == data.ImagesRefused {
		err = check.NeedsImageEncoder(opts.Schema)
	} else if opts.mainFileOptions().Labels == data.LabelsRequired {
		err = check.Unmatched("an image alone has no label; give a folder with a subfolder for each class")
	}
	if err != nil {
		return check.In(t.Source, nil, err)
	}
	return opts.finish(t)
}

// findImages makes the paths of t's images absolute, and checks their files. Rows without ids go by their paths.
func (opts Options) findImages(t *data.Table) error {
	if len(t.Texts) > 1 {
		return fmt.Errorf("%s: %w", t.Source, check.Unmatched("beside images, %.60q cannot be read as text; "+
			"leave it out, or name it with Options.Categorical", t.Texts[1].Name))
	}
	folder, err := filepath.Abs(cmp.Or(t.Folder, opts.ImageFolder))
	if err != nil {
		return err
	}
	paths, faults := t.Texts[0].Values, make([]error, t.Len())
	if t.IDs == nil && (t.Keys == nil || opts.PairsFile == "") {
		t.IDs, t.IDsArePaths = slices.Clone(paths), true
	}
	parallel.For(len(paths), parallel.Func(func(i int) {
		switch cell := strings.TrimSpace(paths[i]); {
		case t.Folder != "":
			paths[i] = filepath.Join(folder, paths[i])
		case cell == "":
			faults[i] = check.Malformed("it has no image; give the row the path of one, or remove it")
			return
		case strings.HasPrefix(cell, "http://"), strings.HasPrefix(cell, "https://"):
			faults[i] = check.Malformed("%.80q is a web address; download the image, and give its path", cell)
			return
		default:
			paths[i] = check.ImagePath(cell, folder)
		}
		faults[i] = picture.Check(paths[i])
	}))
	for i, fault := range faults {
		if fault != nil && t.Lines != nil {
			faults[i] = fmt.Errorf("%s: %w", t.Where(i), fault)
		}
	}
	faults = slices.DeleteFunc(faults, func(fault error) bool { return fault == nil })
	if len(faults) > maxNamed {
		faults = append(faults[:maxNamed],
			fmt.Errorf("in all, %d of the %d images cannot be read", len(faults), t.Len()))
	}
	return errors.Join(faults...)
}

// dropImages keeps the paths of images from being read as words, unless the options name their column.
func (opts Options) dropImages(t *data.Table) error {
	areImages := func(c data.TextColumn) bool { return check.AreImageFiles(c.Values, opts.ImageFolder) }
	k := slices.IndexFunc(t.Texts, areImages)
	switch isAlone := len(t.Texts) == 1 && len(t.Categories)+t.Schema().Numbers == 0; {
	case k < 0, opts.Format2, opts.Text != nil, t.Folder != "", opts.Schema != nil && !isAlone:
		return nil
	case isAlone:
		return fmt.Errorf("%s: %w", t.Source, check.NeedsImageEncoder(opts.Schema))
	}
	const reason = "images, which need an encoder of images"
	t.LeftOut = append(t.LeftOut, data.LeftOut{Name: t.Texts[k].Name, Reason: reason})
	t.Texts = slices.Delete(t.Texts, k, k+1)
	if len(t.Texts) == 0 {
		t.Texts = nil
	}
	return opts.dropImages(t)
}
