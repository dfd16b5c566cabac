package dynamic

import (
	"context"
	"errors"
	"io"

	"github.com/miniyt/miniyt/internal/data/row"
)

// reversed is a [row.BatchStream] over pieces, from the last row to the first. It cuts short ends off them, and
// reads each forwards.
type reversed struct {
	ctx     context.Context
	view    *View
	columns []row.Column
	pieces  []piece
	step    int // about how many rows the next end has

	forwards, backwards row.Batch
	positions           []uint32
}

// Next implements [row.BatchStream].
func (r *reversed) Next() (*row.Batch, error) {
	r.forwards.Reset(r.columns)
	for r.forwards.Len == 0 {
		if len(r.pieces) == 0 {
			return nil, io.EOF
		}
		end, err := r.cut()
		if err == nil {
			err = r.read(end)
		}
		if err != nil {
			return nil, err
		}
		r.step = min(4*r.step, scanBatchRows)
	}
	r.positions = row.Sized(r.positions, r.forwards.Len)
	for i := range r.positions {
		r.positions[i] = uint32(r.forwards.Len - 1 - i)
	}
	r.backwards.Gather(&r.forwards, r.positions)
	return &r.backwards, nil
}

// cut takes the end off the last piece.
func (r *reversed) cut() (end piece, err error) {
	last := &r.pieces[len(r.pieces)-1]
	end = *last
	if !r.view.keyed() {
		end.from = max(end.from, end.to-int64(r.step))
	} else if !end.point {
		end.lower, err = r.view.sorted.Before(end.upper, r.step)
		end.lower = max(end.lower, last.lower)
	}
	last.upper, last.to = end.lower, end.from
	if last.upper <= last.lower && last.to <= last.from {
		r.pieces = r.pieces[:len(r.pieces)-1]
	}
	return end, err
}

func (r *reversed) read(p piece) error {
	rows := r.view.scanner(r.ctx, r.columns, []piece{p}, 0)
	for {
		batch, err := rows.Next()
		if err != nil {
			return errors.Join(ignoreEOF(err), rows.Close())
		}
		r.forwards.AppendBatch(batch)
	}
}

// Close implements [row.BatchStream].
func (r *reversed) Close() error {
	r.pieces = nil
	return nil
}
