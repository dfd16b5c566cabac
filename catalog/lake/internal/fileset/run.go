package fileset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
)

// openFile is a file that the first of its parts opens and the last closes.
type openFile struct {
	File
	number  int // among the table's
	ctx     context.Context
	folder  Source
	columns []field.Field
	req     *scan.Request
	parts   int
	early   *opening // only if it has one part, whose run alone uses this

	mu      sync.Mutex // guards the rest
	users   int
	opened  bool
	err     error
	streams []row.BatchStream
	closers []io.Closer
}

func (o *openFile) skipped() bool {
	described := len(o.Constants)+len(o.Bounds) > 0 || o.Stats != nil
	return described && skips(o.req, o.stats)
}

// opening is a file that is being opened before its turn.
type opening struct {
	done chan struct{} // closed when the rest is set
	file storage.File
	size int64
	err  error
}

func (o *openFile) openEarly() {
	if o.parts > 1 || o.early != nil || o.skipped() {
		return
	}
	early := &opening{done: make(chan struct{})}
	o.early = early
	go func() {
		defer close(early.done)
		early.file, early.size, early.err = o.folder.OpenFile(o.Name)
	}()
}

// handle opens the file, unless that was begun early. The caller closes it.
func (o *openFile) handle() (storage.File, int64, error) {
	early := o.early
	if early == nil {
		return o.folder.OpenFile(o.Name)
	}
	o.early = nil
	<-early.done
	return early.file, early.size, early.err
}

// dropEarly closes a file that was opened early, and never read.
func (o *openFile) dropEarly() {
	if o.early == nil {
		return
	}
	if file, _, err := o.handle(); err == nil {
		_ = file.Close() // nothing came of it
	}
}

func (o *openFile) open() error {
	if o.skipped() { // the answer may have sharpened since the scan began
		return nil
	}
	handle, size, err := o.handle()
	if err != nil {
		return err
	}
	o.closers = append(o.closers, handle)
	file, err := o.Format.Open(o.Name, handle, size)
	if err != nil {
		return err
	}
	if closer, ok := file.(io.Closer); ok {
		o.closers = append(o.closers, closer)
	}
	req := *o.req
	req.Splits = o.parts
	constants := append(slices.Clip(o.Constants), row.Cell{Name: field.PositionColumn, Value: row.Int64(int64(o.number) << positionBits)})
	live, err := o.liveRows()
	if err != nil {
		return err
	}
	o.streams, err = live.scan(o.ctx, file, o.columns, constants, &req)
	return err
}

// part is one of the streams of a file. A file may turn out to have fewer.
type part struct {
	*openFile
	index int
}

func (p part) stream() (row.BatchStream, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.opened {
		p.opened, p.err = true, p.open()
	}
	switch {
	case p.err != nil:
		return nil, p.err
	case p.index >= len(p.streams):
		return nil, io.EOF
	}
	return p.streams[p.index], nil
}

func (p part) release() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.index < len(p.streams) {
		err = p.streams[p.index].Close()
	}
	p.users--
	if p.users == 0 {
		p.dropEarly()
		for _, c := range p.closers {
			err = errors.Join(err, c.Close())
		}
		p.streams, p.closers = nil, nil
	}
	return err
}

// run is a split: parts that are read one after another.
type run struct {
	parts   []part
	current row.BatchStream // of the first
	begun   int             // how many parts
}

// maxAhead is the most files that a run opens before their turn. Each holds its first 256 KiB.
const maxAhead = 8

// openAhead hides the wait for each small file of object storage. It starts slowly, as a query may want only a few rows.
func (r *run) openAhead() {
	if _, remote := storage.ObjectPath(r.parts[0].folder.URI()); !remote {
		return
	}
	later := r.parts[1:]
	for _, p := range later[:min(2*r.begun, maxAhead, len(later))] {
		p.openEarly()
	}
	r.begun++
}

func (r *run) Next() (batch *row.Batch, err error) {
	for len(r.parts) > 0 {
		p := r.parts[0]
		if r.current == nil {
			r.openAhead()
			r.current, err = p.stream()
		}
		if err == nil {
			if batch, err = r.current.Next(); err == nil {
				return batch, nil
			}
		}
		if err == io.EOF {
			r.parts, r.current = r.parts[1:], nil
			err = p.release()
		}
		if err != nil {
			return nil, fmt.Errorf("Cannot read %s/%s: %w", p.folder.URI(), p.Name, err)
		}
	}
	return nil, io.EOF
}

func (r *run) Close() (err error) {
	for _, p := range r.parts {
		err = errors.Join(err, p.release())
	}
	r.parts, r.current = nil, nil
	return err
}
