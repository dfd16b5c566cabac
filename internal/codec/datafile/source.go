package datafile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Dir is a directory in which names are looked up. Its regular files are [io.ReaderAt]s, and its
// folders [fs.ReadDirFile]s.
type Dir interface {
	Open(name string) (fs.File, error)
	Stat(name string) (fs.FileInfo, error)
}

// Opened turns the result of opening a file of the host into that of [Dir.Open].
func Opened(file *os.File, err error) (fs.File, error) {
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Host is the [Dir] that reaches whatever the process can, pipes and devices included.
type Host struct{}

// Open implements [Dir].
func (Host) Open(name string) (fs.File, error) { return Opened(os.Open(name)) }

// Stat implements [Dir].
func (Host) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

// confined is a [Dir] out of which neither ".." nor a symbolic link leads.
type confined string

func (dir confined) Open(name string) (fs.File, error) {
	if _, err := dir.Stat(name); err != nil {
		return nil, err
	}
	return Opened(os.OpenInRoot(string(dir), name))
}

func (dir confined) Stat(name string) (fs.FileInfo, error) {
	root, err := os.OpenRoot(string(dir))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return StatPlain(root, name)
}

// StatPlain is [os.Root.Stat] for files and folders only, since opening a pipe would block.
func StatPlain(root *os.Root, name string) (fs.FileInfo, error) {
	info, err := root.Stat(name)
	if err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil, errors.New("it is not a regular file")
	}
	return info, err
}

// Query opens a file, a folder or a pattern for a query, and closes it when ctx ends. A query's files
// share their options, so one that this format lacks gets only a notice.
func Query(ctx context.Context, dir Dir, name string, o Options) (scan.Table, error) {
	return closeWith(ctx)((&input{name: name, Options: o, shared: true}).find(ctx, dir, name))
}

// QueryStream is [Query] for a file that is open, such as standard input.
func QueryStream(ctx context.Context, file *os.File, name string, o Options) (scan.Table, error) {
	return closeWith(ctx)((&input{name: name, Options: o, shared: true}).file(ctx, file))
}

func closeWith(ctx context.Context) func(*File, error) (scan.Table, error) {
	return func(file *File, err error) (scan.Table, error) {
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = file.Close() }) // it was only read
		return file, nil
	}
}

// Roots are the directories beneath which queries may read.
type Roots []string

// Within returns the roots of some directories.
func Within(dirs ...string) (Roots, error) {
	roots := make(Roots, len(dirs))
	for i, dir := range dirs {
		info, err := os.Stat(dir)
		if err != nil {
			return nil, err
		} else if !info.IsDir() {
			return nil, fmt.Errorf("%s is not a directory", dir)
		}
		if roots[i], err = filepath.Abs(dir); err != nil {
			return nil, err
		}
	}
	return roots, nil
}

// Query is [Query] in the first root that has the name. It gives nil for a URL, and for Parquet files
// that no root has, since the catalog's source may have them.
func (roots Roots) Query(ctx context.Context, name string, o Options) (scan.Table, error) {
	if IsURL(name) {
		return nil, nil
	}
	err := notFound(name, errors.New("it is outside the directories that queries may read"))
	for _, root := range roots {
		local := name
		if filepath.IsAbs(name) {
			local, _ = filepath.Rel(root, name)
		}
		if !filepath.IsLocal(local) {
			continue
		}
		var file *File
		file, err = (&input{name: name, Options: o, shared: true}).find(ctx, confined(root), local)
		if !errors.Is(err, fs.ErrNotExist) {
			return closeWith(ctx)(file, err)
		}
	}
	if format, _ := FormatOf(name); format == Parquet && IsPattern(name) && o.Schema == nil {
		return nil, nil
	}
	return nil, err
}

// notFound reports a name that leads to no file that may be read.
func notFound(name string, err error) error {
	if cause, ok := errors.AsType[*os.PathError](err); ok {
		err = cause.Err // its path may tell where the roots are
	}
	return yterrors.Errorf(yterrors.CodeResolveError, "Cannot read %.256q: %w", name, err)
}
