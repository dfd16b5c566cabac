package keyed

import (
	"cmp"
	"context"
	"time"

	"github.com/miniyt/miniyt/internal/base/clock"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
)

// Follower reads one partition of a queue, pull after pull.
type Follower struct {
	Pull    func(*yt.PullQueueOptions) (yt.TableReader, error)
	Offset  *int64 // of the next row; nil is where Pull starts by itself
	MaxRows int64  // of a pull; 0 is the default
}

// Next calls use for the rows of one pull while it returns true, and reports whether it always has. It waits a
// while for a row, and may find none.
func (f *Follower) Next(ctx context.Context, use func(rows Rows, offset int64) (bool, error)) (more bool, _ error) {
	const (
		wait         = 20 * time.Second
		pollInterval = 200 * time.Millisecond // of a real cluster, which does not wait
	)
	options, asked := &yt.PullQueueOptions{Offset: f.Offset, WaitTimeout: yson.Duration(wait)}, time.Now()
	if f.MaxRows != 0 {
		options.MaxRowCount = &f.MaxRows
	}
	rows, err := f.Pull(options)
	if err != nil {
		return false, err
	}
	defer rows.Close()
	var position struct {
		Offset int64 `yson:"$row_index"`
	}
	for rows.Next() {
		if err := rows.Scan(&position); err != nil {
			return false, err
		}
		f.Offset = new(position.Offset + 1)
		if more, err := use(rows, position.Offset); !more {
			return false, err
		}
	}
	if idle := pollInterval - time.Since(asked); rows.Err() == nil && f.Offset == options.Offset && idle > 0 {
		err = clock.Sleep(ctx, idle)
	}
	err = cmp.Or(rows.Err(), err)
	return err == nil, err
}
