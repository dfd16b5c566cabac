package service

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/disk"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/codec/datafile"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/internal/data/scan"
)

// looseFiles returns the Parquet files of a path, a pattern or a folder within a root. It gives nil for other names.
func (c caller) looseFiles(ctx context.Context, name string) (scan.Table, error) {
	root, rel, err := c.space.Loose(name)
	dir := looseDir{space: c.space, root: root, mayRead: func(name string) error {
		return c.mayReadLoose(ctx, warehouse.Folder{Root: root.URI(), Path: name})
	}}
	if !strings.EqualFold(path.Ext(name), ".parquet") && (err != nil || !dir.hasFolder(rel)) {
		return nil, nil
	}
	if err != nil {
		return nil, errs.Generic("Cannot read %.256q: no --file-root has such a file, and %w", name, err)
	}
	return datafile.Query(ctx, dir, rel, datafile.Options{Format: datafile.Parquet})
}

// looseDir is a root without the warehouses in it.
type looseDir struct {
	space   *disk.Space
	root    disk.Folder
	mayRead func(name string) error
}

func (d looseDir) hasFolder(name string) bool {
	info, err := d.Stat(name)
	return err == nil && info.IsDir()
}

// Stat implements [datafile.Dir].
func (d looseDir) Stat(name string) (fs.FileInfo, error) {
	if d.space.Private(d.root, name) {
		return nil, errors.New("the files of a warehouse are read only through their tables")
	}
	dir, err := d.root.OpenLocal()
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return datafile.StatPlain(dir.Root, name)
}

// Open implements [datafile.Dir].
func (d looseDir) Open(name string) (*os.File, error) {
	if _, err := d.Stat(name); err != nil {
		return nil, err
	}
	if err := d.mayRead(name); err != nil {
		return nil, err
	}
	dir, err := d.root.OpenLocal()
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Open(name)
}
