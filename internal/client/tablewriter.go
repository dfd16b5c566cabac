package client

import (
	"cmp"
	"context"
	"io"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/seal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// batchBytes is about how much memory the rows that a tableWriter hands over at once may take.
const batchBytes = 256 << 10

// rowBatch is rows, end to end.
type rowBatch struct {
	cells row.Row
	ends  []int
	bytes int64
}

// tableWriter turns calls of Write into the input of one command. Commit sends a few rows itself;
// more stream, in batches, to a goroutine that runs the command.
type tableWriter struct {
	seal.Mark
	ctx  context.Context
	send func(context.Context, row.Source) error

	filling *rowBatch
	rows    int64
	err     error // set once the write is over

	// Set while the goroutine runs.
	full, spare chan *rowBatch // closing full ends the input
	done        chan error     // takes the command's outcome
	cancel      context.CancelFunc
}

func (w *tableWriter) Write(value any) error {
	if w.err != nil {
		return w.err
	}
	b := w.filling
	cells, err := rowcodec.AppendRow(b.cells, value)
	if err != nil {
		return w.end(errs.Generic("Error writing row %d: %w", w.rows, err).With("row_index", w.rows))
	}
	const cellBytes = 48
	added := cells[len(b.cells):]
	b.cells = cells
	b.ends = append(b.ends, len(cells))
	b.bytes += added.Weight() + cellBytes*int64(1+len(added))
	w.rows++
	if b.bytes < batchBytes {
		return nil
	}
	return w.handOver()
}

func (w *tableWriter) start() {
	ctx, cancel := whileReachable(w.ctx, w)
	w.cancel = cancel
	w.full = make(chan *rowBatch, 1)
	w.spare = make(chan *rowBatch, 3)
	w.done = make(chan error, 1)
	source := &batchSource{ctx: ctx, batch: new(rowBatch), full: w.full, spare: w.spare}
	send, done := w.send, w.done // the goroutine must not keep w reachable
	go func() { done <- send(ctx, source) }()
}

func (w *tableWriter) handOver() error {
	if w.done == nil {
		w.start()
	}
	select {
	case w.full <- w.filling:
	case err := <-w.done:
		w.done = nil
		return w.end(cmp.Or(err, error(errs.Generic("The write ended before its input"))))
	}
	select {
	case b := <-w.spare:
		*b = rowBatch{cells: b.cells[:0], ends: b.ends[:0]}
		w.filling = b
	default:
		w.filling = new(rowBatch)
	}
	return nil
}

// end stops the command if it still runs, and has every later call fail with err.
func (w *tableWriter) end(err error) error {
	if w.cancel != nil {
		w.cancel()
	}
	if w.done != nil {
		<-w.done //nolint:errcheck // The outcome of a cancelled command says nothing new.
	}
	w.err = err
	w.done, w.filling = nil, nil
	return err
}

func (w *tableWriter) Commit() (err error) {
	switch {
	case w.err != nil:
		return w.err
	case w.done == nil:
		err = w.send(w.ctx, &batchSource{batch: w.filling})
	default:
		if err := w.handOver(); err != nil {
			return err
		}
		close(w.full)
		err, w.done = <-w.done, nil
	}
	_ = w.end(cmp.Or(err, error(errs.Generic("The table writer is committed"))))
	return err
}

func (w *tableWriter) Rollback() error {
	if w.err == nil {
		_ = w.end(yterrors.Errorf(yterrors.CodeCanceled, "The table writer is rolled back"))
	}
	return nil
}

// batchSource yields the rows of a batch, and then of those that come through full, if it is set.
type batchSource struct {
	ctx         context.Context
	full, spare chan *rowBatch
	batch       *rowBatch
	next, start int // the next row of the batch, and its first cell
	record      row.Record
}

func (s *batchSource) Next() (*row.Record, error) {
	for s.next == len(s.batch.ends) {
		if s.full == nil {
			return nil, io.EOF
		}
		select {
		case <-s.ctx.Done():
			return nil, yterrors.Convert(s.ctx.Err())
		case b, more := <-s.full:
			if !more {
				s.full = nil
				continue
			}
			select {
			case s.spare <- s.batch:
			default:
			}
			s.batch, s.next, s.start = b, 0, 0
		}
	}
	end := s.batch.ends[s.next]
	s.record.Row, s.start = s.batch.cells[s.start:end:end], end
	s.next++
	return &s.record, nil
}
