package space

import (
	"context"
	"io"

	"github.com/miniyt/miniyt/catalog/lake/internal/disk"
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
// copied now if it is fleeting, and is otherwise opened in place, which fails if it has gone.
func (p *Pins) Pin(f Folder, name string, fleeting bool) (open func() (io.ReadCloser, error), _ error) {
	if local, ok := f.(disk.Folder); ok {
		return p.links.Pin(local, name), nil
	}
	if fleeting {
		return p.copy(f, name)
	}
	lasting := f.WithContext(context.Background()) // a backup is read after the call that makes it
	return func() (io.ReadCloser, error) {
		file, _, err := lasting.OpenFile(name)
		return file, err
	}, nil
}

func (p *Pins) copy(f Folder, name string) (open func() (io.ReadCloser, error), err error) {
	if p.copies.File == nil {
		if p.copies, err = vfs.NewSpool("miniyt-backup-"); err != nil {
			return nil, err
		}
	}
	file, _, err := f.OpenFile(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	start := p.size
	size, err := io.Copy(p.copies, file)
	p.size += size
	return func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(p.copies, start, size)), nil }, err
}

// Close lets the files go.
func (p *Pins) Close() {
	p.links.Close()
	if p.copies.File != nil {
		_ = p.copies.Close() // it is thrown away
	}
}
