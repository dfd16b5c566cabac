package service

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"sync/atomic"

	"github.com/miniyt/miniyt/catalog/lake/internal/disk"
	"github.com/miniyt/miniyt/catalog/lake/internal/s3"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/codec/datafile"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// looseFiles returns the files of a path, a pattern or a folder within a root, if they declare the types of
// their columns. It gives nil for other names.
func (c caller) looseFiles(ctx context.Context, name string) (scan.Table, error) {
	if _, remote := storage.ObjectPath(name); remote {
		return c.looseObjects(ctx, name)
	}
	if datafile.IsURL(name) {
		return nil, errs.Generic("Cannot read a file by its address, unless that starts with s3://, s3a:// or bos://")
	}
	root, rel, err := c.space.Loose(name)
	dir := c.guarded(ctx, hostDir{root}, root.URI(), func(name string) bool { return c.space.Private(root, name) })
	if format, _ := datafile.FormatOf(name); !datafile.HasTypes(format) && (err != nil || !dir.hasFolder(rel)) {
		return nil, nil
	}
	if err != nil {
		return nil, yterrors.Errorf(yterrors.CodeResolveError, "Cannot read %.256q: no --file-root has such a file, and %w", name, err)
	}
	return dir.query(ctx, rel)
}

func (c caller) looseObjects(ctx context.Context, uri string) (scan.Table, error) {
	root, rel, err := c.space.LooseObjects(ctx, uri)
	if err != nil {
		return nil, errs.Generic("Cannot read the files in object storage: %w", err)
	}
	if format, _ := datafile.FormatOf(rel); format != "" && !datafile.HasTypes(format) {
		return nil, errs.Generic("Cannot read %.256q: %w", uri, errUntyped)
	}
	dir := c.guarded(ctx, root.FS(), root.URI(), func(name string) bool { return c.space.PrivateObject(root, name) })
	return dir.query(ctx, rel)
}

// looseDir is a root without the warehouses in it, and without the files that the caller may not read.
type looseDir struct {
	root    datafile.Dir
	private func(name string) bool
	mayRead func(name string) error
	// outage is a failure of object storage, which a look for a table's log would take for its absence.
	outage atomic.Pointer[error]
}

// errUntyped keeps a root from opening every text file in it to every user.
var errUntyped = errors.New("of the files in a lake root, a query can name only Parquet, ORC, Avro and Arrow ones; text needs a table")

func (d *looseDir) query(ctx context.Context, name string) (scan.Table, error) {
	table, err := datafile.Query(ctx, d, name, datafile.Options{})
	if outage := d.outage.Load(); outage != nil {
		return nil, yterrors.Errorf(codeOf(*outage), "Cannot read the files in object storage: %w", *outage)
	}
	return table, err
}

func (c caller) guarded(ctx context.Context, root datafile.Dir, uri string, private func(name string) bool) *looseDir {
	return &looseDir{root: root, private: private, mayRead: func(name string) error {
		return c.mayReadLoose(ctx, warehouse.Folder{Root: uri, Path: name})
	}}
}

func (d *looseDir) hasFolder(name string) bool {
	info, err := d.Stat(name)
	return err == nil && info.IsDir()
}

// Stat implements [datafile.Dir].
func (d *looseDir) Stat(name string) (fs.FileInfo, error) {
	if d.private(name) {
		return nil, errors.New("the files of a warehouse are read only through their tables")
	}
	info, err := d.root.Stat(name)
	return info, d.note(err)
}

func (d *looseDir) note(err error) error {
	if errors.Is(err, s3.ErrUnavailable) {
		d.outage.Store(&err)
	}
	return err
}

// Open implements [datafile.Dir].
func (d *looseDir) Open(name string) (fs.File, error) {
	info, err := d.Stat(name)
	if err != nil {
		return nil, err
	}
	if err := d.mayRead(name); err != nil {
		return nil, err
	}
	file, err := d.root.Open(name)
	if err == nil && !info.IsDir() && !isTyped(name, file) {
		return nil, errors.Join(errUntyped, file.Close())
	}
	return file, d.note(err)
}

// isTyped goes by the start of a file whose name tells no format, as those that Hive writes.
func isTyped(name string, file fs.File) bool {
	if format, _ := datafile.FormatOf(name); format != "" {
		return datafile.HasTypes(format)
	}
	head := make([]byte, len("PAR1"))
	_, _ = file.(io.ReaderAt).ReadAt(head, 0) // a shorter file has no such start
	starts := func(magic string) bool { return strings.HasPrefix(string(head), magic) }
	return starts("PAR1") || starts("ORC") || starts("Obj\x01")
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
