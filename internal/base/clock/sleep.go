package clock

import (
	"context"
	"time"
)

// Sleep is a client's pause between attempts. It ends early, with the error of ctx, when ctx does. It
// follows the time package and no [Clock], since a client may have no instance in its process.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
