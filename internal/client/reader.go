package client

import (
	"io"
	"sync"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/seal"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/yt"
)

// reader implements [yt.TableReader] over a tabular result.
type reader struct {
	seal.Mark
	*cursor // nil once closed, since another reader may have it by then
	err     error
}

// cursor is reused: fresh memory and a fresh scanner cost a quarter of a look-up.
type cursor struct {
	rows    row.Stream
	scanner rowcodec.BatchScanner
	current *row.Record

	// The current row, if rows can come by the batch.
	batches row.BatchSource
	names   []string
	batch   *row.Batch
	at      int
}

var cursors = sync.Pool{New: func() any { return new(cursor) }}

func newReader(result command.Rows) yt.TableReader {
	c := cursors.Get().(*cursor)
	c.rows = result.Stream
	c.batches, _ = c.rows.(row.BatchSource)
	c.scanner.Reset(c.rows)
	return &reader{cursor: c}
}

func (r *reader) Next() bool {
	if r.cursor == nil {
		return false
	}
	err := r.advance()
	if err != nil {
		r.err = r.Close()
		if err != io.EOF {
			r.err = err
		}
	}
	return err == nil
}

func (c *cursor) advance() (err error) {
	if c.batches != nil {
		c.at++
		if c.batch == nil || c.at == c.batch.Len {
			c.names, c.batch, err = c.batches.NextBatch()
			c.at = 0
		}
		return err
	}
	for {
		c.current, err = c.rows.Next()
		if err != nil || c.current.Type == row.RecordRow || c.current.Type == row.RecordMissing {
			return err
		}
	}
}

func (r *reader) Scan(target any) error {
	switch {
	case r.cursor == nil:
	case r.batch != nil:
		return r.scanner.ScanAt(r.names, r.batch, r.at, target)
	case r.current != nil:
		return r.scanner.Scan(r.current, target)
	}
	return errs.Generic("Scan needs a row: call Next first, and stop when it returns false")
}

func (r *reader) Err() error { return r.err }

func (r *reader) Close() error {
	c := r.cursor
	if c == nil {
		return nil
	}
	err := c.rows.Close()
	r.cursor = nil
	c.rows, c.current = nil, nil
	c.batches, c.names, c.batch = nil, nil, nil
	cursors.Put(c)
	return err
}
