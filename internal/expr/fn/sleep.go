package fn

import (
	"context"
	"time"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
)

// longestSleep is in milliseconds.
const longestSleep = 1000

// Sleep waits for some milliseconds, at most a second, and gives 0. It makes a slow query for a test of timeouts.
var Sleep = &expr.Function{Name: "sleep", Volatile: true, NewSlow: func(ctx context.Context) expr.EvalFunc {
	return func(args []row.Value) (row.Value, error) {
		select {
		case <-time.After(time.Duration(min(max(args[0].Int64(), 1), longestSleep)) * time.Millisecond):
			return row.Int64(0), nil
		case <-ctx.Done():
			return row.Value{}, ctx.Err()
		}
	}
}}
