package datafile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/miniyt/miniyt/internal/scan"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Opener opens the host file that a query names, or refuses to.
type Opener func(name string) (*os.File, error)

// Table opens a file for a query, and closes it when ctx ends. It gives nil for a pattern of Parquet
// files, which is for the catalog's source. A query's files share their options, so one that this
// file's format lacks gets only a notice.
func (open Opener) Table(ctx context.Context, name string, o Options) (scan.Table, error) {
	in := &input{name: name, Options: o, shared: true}
	if format, _ := FormatOf(name); format == Parquet && strings.Contains(name, "*") {
		if o.Schema != nil {
			return nil, in.explain(errOwnTypes)
		}
		return nil, in.admit(Parquet)
	}
	host, err := open(name)
	if err != nil {
		if cause, ok := errors.AsType[*os.PathError](err); ok {
			err = cause.Err // its path may tell where the roots are
		}
		return nil, yterrors.Errorf(yterrors.CodeResolveError, "Cannot read %.256q: %v", name, err)
	}
	file, err := in.file(ctx, host)
	if err != nil {
		_ = host.Close() // it was only read
		return nil, err
	}
	context.AfterFunc(ctx, func() {
		_, _ = file.Close(), host.Close() // both were only read
	})
	return file, nil
}

// Within returns an opener of the regular files beneath some directories. A relative name is looked
// for in each. Neither ".." nor a symbolic link leads out of them.
func Within(dirs ...string) (Opener, error) {
	roots := make([]string, len(dirs))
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
	return func(name string) (file *os.File, err error) {
		err = errors.New("it is outside the directories that queries may read")
		for _, root := range roots {
			local := name
			if filepath.IsAbs(name) {
				local, _ = filepath.Rel(root, name)
			}
			if filepath.IsLocal(local) {
				if file, err = openRegular(root, local); !errors.Is(err, os.ErrNotExist) {
					break
				}
			}
		}
		return file, err
	}, nil
}

func openRegular(dir, name string) (*os.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// Opening a pipe would block.
	if info, err := root.Stat(name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	return root.Open(name)
}
