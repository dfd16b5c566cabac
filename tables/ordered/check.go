package ordered

import (
	"errors"
	"fmt"
	"slices"
)

// Compare verifies that two heaps that nothing is changing are sound, and have the same rows.
func Compare(live, restored *Heap) error {
	if a, b := len(live.tablets), len(restored.tablets); a != b {
		return fmt.Errorf("%d tablets come back as %d", a, b)
	}
	for i := range live.tablets {
		if err := live.tablets[i].compare(&restored.tablets[i]); err != nil {
			return fmt.Errorf("tablet %d: %w", i, err)
		}
	}
	return nil
}

func (t *tablet) compare(back *tablet) error {
	if t.trimmed != back.trimmed || t.total != back.total {
		return fmt.Errorf("rows %d to %d come back as %d to %d", t.trimmed, t.total, back.trimmed, back.total)
	}
	same := func(a, b chunk) bool { return a.first == b.first && slices.Equal(a.rows, b.rows) }
	if !slices.EqualFunc(t.chunks, back.chunks, same) {
		return errors.New("its rows come back changed")
	}
	end := t.total
	for _, c := range slices.Backward(t.chunks) {
		if c.end() != end || end <= t.trimmed {
			return fmt.Errorf("the chunk at row %d is out of place", c.first)
		}
		end = c.first
	}
	if end > t.trimmed {
		return fmt.Errorf("rows %d to %d are missing", t.trimmed, end)
	}
	return nil
}
