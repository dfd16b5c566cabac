package workload

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

const (
	longestUpload = 12_000 // lines: enough to stream
	keptUploads   = 3
)

// upload is lines that follow from a seed, and hardly compress.
type upload struct {
	Seed  uint64
	Lines int
}

func (u upload) line(i int) string {
	r := rand.NewPCG(u.Seed, uint64(i))
	return fmt.Sprintf("%016x %016x%016x", u.Seed, r.Uint64(), r.Uint64())
}

func (u upload) lines(yield func(string) bool) {
	for i := range u.Lines {
		if !yield(u.line(i)) {
			return
		}
	}
}

// medium keeps lines in a node.
type medium interface {
	// write stores the lines, unless ctx ends before they do.
	write(ctx context.Context, c miniyt.Client, path ypath.YPath, lines iter.Seq[string]) error
	read(ctx context.Context, c miniyt.Client, path ypath.Path) iter.Seq2[string, error]
}

// uploader overwrites and appends to a node of its own.
type uploader struct {
	medium  medium
	path    ypath.Path
	uploads model[[]upload]
}

func joinTables(ctx context.Context, c miniyt.Client, number int) (Actor, error) {
	u := &uploader{medium: tableMedium{}, path: home("tables", number)}
	return u, create(ctx, c, u.path, yt.NodeTable)
}

func joinFiles(ctx context.Context, c miniyt.Client, number int) (Actor, error) {
	u := &uploader{medium: fileMedium{}, path: home("files", number)}
	return u, create(ctx, c, u.path, yt.NodeFile)
}

func (u *uploader) Step(ctx context.Context, c Client) error {
	added := upload{c.Rand.Uint64(), Skewed(c.Rand, longestUpload)}
	target, next := u.path.Rich(), []upload{added}
	if len(u.uploads.known) < keptUploads && !c.oneIn(4) {
		target, next = target.SetAppend(), slices.Concat(u.uploads.known, next)
	}
	switch c.Rand.IntN(10) {
	case 0:
		return u.giveUp(ctx, c, target, upload{added.Seed, longestUpload})
	case 1: // it leaves after the first line
		for _, err := range u.medium.read(ctx, c, u.path) {
			return err
		}
		return nil
	case 2: // the copy shares the chunks, and outlives the next overwrite
		_, err := c.CopyNode(ctx, u.path, u.path+"_copy", &yt.CopyNodeOptions{Force: true})
		return err
	default:
		return u.uploads.change(next, func() error { return u.medium.write(ctx, c, target, added.lines) })
	}
}

// giveUp cancels a write after its last line, which must leave nothing.
func (u *uploader) giveUp(ctx context.Context, c Client, target ypath.YPath, added upload) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	err := u.medium.write(ctx, c, target, func(yield func(string) bool) {
		added.lines(yield)
		cancel()
	})
	if err == nil {
		return errors.New("a cancelled write has succeeded")
	} else if Lost(err) {
		return nil
	}
	return err
}

func (u *uploader) Check(ctx context.Context, c Client) error {
	var got []upload
	for line, err := range u.medium.read(ctx, c, u.path) {
		if err != nil {
			return err
		}
		prefix, _, _ := strings.Cut(line, " ")
		seed, _ := strconv.ParseUint(prefix, 16, 64) // a wrong one fails the comparison
		if len(got) == 0 || got[len(got)-1].Seed != seed {
			got = append(got, upload{Seed: seed})
		}
		last := &got[len(got)-1]
		if want := last.line(last.Lines); line != want {
			return same("the line after "+fmt.Sprint(got), line, want)
		}
		last.Lines++
	}
	return u.uploads.observe("uploads", got)
}

type tableMedium struct{}

type lineRow struct {
	Line string `yson:"line"`
}

func (tableMedium) write(ctx context.Context, c miniyt.Client, path ypath.YPath, lines iter.Seq[string]) error {
	return miniyt.WriteRows(ctx, c, path, func(yield func(lineRow) bool) {
		lines(func(line string) bool { return yield(lineRow{line}) })
	})
}

func (tableMedium) read(ctx context.Context, c miniyt.Client, path ypath.Path) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		miniyt.ReadRows[lineRow](ctx, c, path)(func(row lineRow, err error) bool { return yield(row.Line, err) })
	}
}

type fileMedium struct{}

func (fileMedium) write(ctx context.Context, c miniyt.Client, path ypath.YPath, lines iter.Seq[string]) error {
	w, err := c.WriteFile(ctx, path, nil)
	if err != nil {
		return err
	}
	for line := range lines {
		if _, err := io.WriteString(w, line+"\n"); err != nil {
			return err
		}
	}
	return w.Close()
}

func (fileMedium) read(ctx context.Context, c miniyt.Client, path ypath.Path) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		file, err := c.ReadFile(ctx, path, nil)
		if err != nil {
			yield("", err)
			return
		}
		defer file.Close()
		for r := bufio.NewReader(file); ; {
			line, err := r.ReadString('\n')
			if err == io.EOF && line == "" || !yield(strings.TrimSuffix(line, "\n"), err) || err != nil {
				return
			}
		}
	}
}
