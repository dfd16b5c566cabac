package service

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/disk"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/codec/datafile"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/internal/data/scan"
)

// looseFiles returns the Parquet files of a path, a pattern or a folder within a root. It gives nil for other names.
func (c caller) looseFiles(ctx context.Context, name string) (scan.Table, error) {
	if _, remote := storage.ObjectPath(name); remote {
		return c.looseObjects(ctx, name)
	}
	if datafile.IsURL(name) {
		return nil, errs.Generic("Cannot read a file by its address, unless that starts with s3://, s3a:// or bos://")
	}
	root, rel, err := c.space.Loose(name)
	dir := c.guarded(ctx, hostDir{root}, root.URI(), func(name string) bool { return c.space.Private(root, name) })
	if !strings.EqualFold(path.Ext(name), ".parquet") && (err != nil || !dir.hasFolder(rel)) {
		return nil, nil
	}
	if err != nil {
		return nil, errs.Generic("Cannot read %.256q: no --file-root has such a file, and %w", name, err)
	}
	return datafile.Query(ctx, dir, rel, datafile.Options{Format: datafile.Parquet})
}

func (c caller) looseObjects(ctx context.Context, uri string) (scan.Table, error) {
	root, rel, err := c.space.LooseObjects(ctx, uri)
	if err != nil {
		return nil, errs.Generic("Cannot read the files in object storage: %w", err)
	}
	if format, _ := datafile.FormatOf(rel); format != "" && format != datafile.Parquet {
		return nil, errs.Generic("Cannot read %.256q: of the files in object storage, a query can name only Parquet ones", uri)
	}
	dir := c.guarded(ctx, root.FS(), root.URI(), func(name string) bool { return c.space.PrivateObject(root, name) })
	return datafile.Query(ctx, dir, rel, datafile.Options{Format: datafile.Parquet})
}

// looseDir is a root without the warehouses in it, and without the files that the caller may not read.
type looseDir struct {
	root    datafile.Dir
	private func(name string) bool
	mayRead func(name string) error
}

func (c caller) guarded(ctx context.Context, root datafile.Dir, uri string, private func(name string) bool) looseDir {
	return looseDir{root: root, private: private, mayRead: func(name string) error {
		return c.mayReadLoose(ctx, warehouse.Folder{Root: uri, Path: name})
	}}
}

func (d looseDir) hasFolder(name string) bool {
	info, err := d.Stat(name)
	return err == nil && info.IsDir()
}

// Stat implements [datafile.Dir].
func (d looseDir) Stat(name string) (fs.FileInfo, error) {
	if d.private(name) {
		return nil, errors.New("the files of a warehouse are read only through their tables")
	}
	return d.root.Stat(name)
}

// Open implements [datafile.Dir].
func (d looseDir) Open(name string) (fs.File, error) {
	if _, err := d.Stat(name); err != nil {
		return nil, err
	}
	if err := d.mayRead(name); err != nil {
		return nil, err
	}
	return d.root.Open(name)
}

// hostDir is a root on the disk.
type hostDir struct{ root disk.Folder }

// Stat implements [datafile.Dir].
func (d hostDir) Stat(name string) (fs.FileInfo, error) {
	root, err := d.root.OpenHost()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return datafile.StatPlain(root, name)
}

// Open implements [datafile.Dir].
func (d hostDir) Open(name string) (fs.File, error) {
	root, err := d.root.OpenHost()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return datafile.Opened(root.Open(name))
}
