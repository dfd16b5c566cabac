package space

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/miniyt/miniyt/catalog/lake/internal/disk"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/base/vfs"
)

// Pins keep the files of a backup readable while their tables change. The zero value holds none.
type Pins struct {
	links disk.Pins
	// copies holds, one after another, the objects that may not last. It is made on first use.
	copies vfs.Spool
	size   int64
}

// Pin returns a way to open a file of a folder later. Object storage has no links, so an object is
// copied now if it is fleeting, and is otherwise opened in place, which fails if it has gone or has another size.
func (p *Pins) Pin(f Folder, name string, size int64, fleeting bool) (open func() (io.ReadCloser, error), err error) {
	if local, ok := f.(disk.Folder); ok {
		return p.links.Pin(local, name), nil
	}
	if !fleeting {
		lasting := f.WithContext(context.Background()) // a backup is read after the call that makes it
		return func() (io.ReadCloser, error) { return openListed(lasting, name, size) }, nil
	}
	if p.copies.File == nil {
		if p.copies, err = vfs.NewSpool("miniyt-backup-"); err != nil {
			return nil, err
		}
	}
	file, err := openListed(f, name, size)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	start := p.size
	p.size += size
	_, err = io.Copy(p.copies, file)
	return func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(p.copies, start, size)), nil }, err
}

func openListed(f storage.Folder, name string, listed int64) (io.ReadCloser, error) {
	file, size, err := f.OpenFile(name)
	if err == nil && size != listed {
		return nil, errors.Join(fmt.Errorf("%s/%s was replaced during the backup", f.URI(), name), file.Close())
	}
	return file, err
}

// Close lets the files go.
func (p *Pins) Close() {
	p.links.Close()
	if p.copies.File != nil {
		_ = p.copies.Close() // it is thrown away
	}
}
