package suite

import (
	"testing"

	"github.com/miniyt/miniyt"
)

func TestTimestampsGrow(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		first, err := c.GenerateTimestamp(t.Context(), nil)
		Check(t, err)
		second, err := c.GenerateTimestamp(t.Context(), nil)
		Check(t, err)
		if second <= first {
			t.Fatalf("timestamp %d follows %d", second, first)
		}
	})
}
