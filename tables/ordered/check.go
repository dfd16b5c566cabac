package ordered

import (
	"errors"
	"fmt"
	"slices"
)

// Compare verifies that two memtables that nothing is changing are sound, and have the same rows.
func Compare(live, restored *Memtable) error {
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
	same := func(a, b chunk) bool {
		return a.first == b.first && slices.Equal(a.rows, b.rows) && slices.Equal(a.stored(), b.stored())
	}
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

// CheckPlaces verifies that the rows of every chunk are where it says.
func (r Rows) CheckPlaces() error {
	for i, t := range r.Clone().tablets {
		for _, c := range t.chunks {
			last, err := r.part(c, c.count-1, c.count)
			if err == nil && (last[0].Timestamp != c.latest || last[0].Weight != c.after) {
				err = errors.New("it ends with another row")
			}
			if err != nil {
				return fmt.Errorf("tablet %d: the chunk at row %d: %w", i, c.first, err)
			}
		}
	}
	return nil
}
