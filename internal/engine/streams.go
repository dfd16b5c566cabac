package engine

import (
	"context"
	"io"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/stream"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/nodes"
	"github.com/miniyt/miniyt/internal/store/blob"
)

// openLeased returns what open makes in a read session, and the lease that keeps its chunks after it.
func openLeased[S any](e *Engine, cmd command.Command, open func(*tree.Session) (S, error)) (stream S, lease *blob.Lease, err error) {
	lease = e.store.Lease()
	err = e.read(cmd, func(s *tree.Session) (err error) {
		stream, err = open(s)
		return err
	})
	if err != nil {
		lease.Close()
		return stream, nil, err
	}
	lease.Narrow()
	return stream, lease, nil
}

// openRows returns a tabular result that reads chunks.
func (e *Engine) openRows(cmd command.Command, open func(*tree.Session) (row.Stream, error)) (row.Stream, error) {
	rows, lease, err := openLeased(e, cmd, open)
	if err != nil {
		return nil, err
	}
	return &leasedRows{rows, lease}, nil
}

type leasedRows struct {
	row.Stream
	lease *blob.Lease
}

// TypeOptions tells a writer that is fed from this stream how its values are spelled.
func (r *leasedRows) TypeOptions() typecheck.Options { return typecheck.Stored() }

// Batches serves [row.BatchesOf].
func (r *leasedRows) Batches() row.BatchSource { return row.BatchesOf(r.Stream) }

func (r *leasedRows) Close() error {
	defer r.lease.Close()
	return r.Stream.Close()
}

// openBytes returns a binary result that reads chunks, and ends with ctx.
func (e *Engine) openBytes(ctx context.Context, cmd command.Command, open func(*tree.Session) (io.ReadCloser, error)) (io.ReadCloser, error) {
	content, lease, err := openLeased(e, cmd, open)
	if err != nil {
		return nil, err
	}
	return &leasedBytes{stream.WithContext(ctx, content), content, lease}, nil
}

type leasedBytes struct {
	io.Reader
	content io.Closer
	lease   *blob.Lease
}

func (b *leasedBytes) Close() error {
	defer b.lease.Close()
	return b.content.Close()
}

// uploadLease keeps the chunks that an upload makes. It reads none, so however long it takes, it does
// not hold back those that others make and drop meanwhile.
func (e *Engine) uploadLease() *blob.Lease {
	lease := e.store.Lease()
	lease.Narrow()
	return lease
}

// upload runs a write whose data streams in.
func (e *Engine) upload(ctx context.Context, cmd command.Command, u nodes.Upload) error {
	return u.Run(ctx, e.tree(), func(step func(*tree.Session) error) error { return e.write(cmd, step) })
}
