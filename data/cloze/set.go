package cloze

// This file holds sets of questions: in memory, or on disk behind an index of where each one
// starts.

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/evenness/evenness/data"
)

// Set is a collection of questions that are read one at a time.
type Set interface {
	Len() int

	// Question returns question i, which the caller must not change.
	Question(i int) (*Question, error)
}

// List is a Set in memory.
type List []*Question

// Len returns the number of questions.
func (l List) Len() int { return len(l) }

// Question returns l[i], and the result of checking it.
func (l List) Question(i int) (*Question, error) { return l[i], l[i].Check() }

// Open indexes a folder of .question files, in the order of their names, or one
// such file, or a file of the Children's Book Test. The set holds no file open,
// and finds a malformed question when that is read.
func Open(ctx context.Context, path string) (Set, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return indexFolder(path)
	case !info.Mode().IsRegular(): // a pipe cannot be read twice
		return Read(f, path)
	}
	r := bufio.NewReader(f)
	if head, _ := r.Peek(r.Size()); isQuestionFile(path) || !isBook(string(head)) {
		return &index{entries: []entry{{file: path}}}, nil
	}
	entries, err := indexBook(ctx, path, r)
	if err != nil {
		return nil, err
	}
	return &index{entries: entries}, nil
}

// Read reads into memory one .question file, or questions of the Children's
// Book Test, of at most [data.MaxLine] bytes. source names it in errors.
func Read(r io.Reader, source string) (List, error) {
	bytes, err := io.ReadAll(io.LimitReader(r, data.MaxLine+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	text := string(bytes)
	if len(text) > data.MaxLine {
		return nil, fmt.Errorf("%s: %w: a stream may have %d MiB; save it as a file",
			source, data.ErrLimit, data.MaxLine>>20)
	}
	entries := []entry{{file: source, size: len(text)}}
	if isBook(text) {
		if entries, err = indexBook(context.Background(), source, strings.NewReader(text)); err != nil {
			return nil, err
		}
	}
	list := make(List, len(entries))
	for i, e := range entries {
		if list[i], err = e.parse(text[e.offset:][:e.size]); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// entry says where a question is.
type entry struct {
	file   string
	line   int // the line on which it starts, or 0 for the whole of a .question file
	offset int64
	size   int
}

func (e entry) parse(text string) (*Question, error) {
	switch {
	case len(text) > MaxBytes:
		return nil, tooLarge(e.file)
	case e.line == 0:
		return parseNews(e.file, text)
	}
	return parseBook(e.file, e.line, text)
}

// index is a Set on disk.
type index struct {
	folder  string
	entries []entry
}

func (x *index) Len() int { return len(x.entries) }

func (x *index) Question(i int) (*Question, error) {
	e := x.entries[i]
	if x.folder != "" {
		e.file = filepath.Join(x.folder, e.file)
	}
	if e.line == 0 {
		e.size = MaxBytes + 1
	}
	f, err := os.Open(e.file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.NewSectionReader(f, e.offset, int64(e.size)))
	if err != nil {
		return nil, err
	}
	return e.parse(string(text))
}

func isQuestionFile(name string) bool { return strings.EqualFold(filepath.Ext(name), ".question") }

func indexFolder(path string) (Set, error) {
	files, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	x, hint := &index{folder: path}, ""
	for _, f := range files {
		switch name := f.Name(); {
		case strings.HasPrefix(name, "."): // such as the "._" files that macOS puts in archives
		case !f.IsDir() && isQuestionFile(name):
			x.entries = append(x.entries, entry{file: name})
		case hint == "":
			example := filepath.Join(path, name)
			hint = "; name a folder that has some, or a file of the Children's Book Test, such as " + example
		}
	}
	if len(x.entries) == 0 {
		return nil, fmt.Errorf("%s: %w: the folder has no .question files%s", path, data.ErrFormat, hint)
	}
	return x, nil
}
