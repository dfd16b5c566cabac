package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

const (
	windowRows = 400
	slideRows  = 40
	stampEvery = 20
)

type entry struct {
	Key     int64  `yson:"key,key"`
	Stamp   int64  `yson:"stamp"`
	Payload string `yson:"payload"`
}

// window returns the rows of a table after so many slides. A slide deletes the lowest keys, adds as many
// that were never used, and stamps some in between.
func window(slides int64) []entry {
	rows := make([]entry, windowRows)
	for i := range rows {
		key := slides*slideRows + int64(i)
		rows[i] = (entry{Key: key, Payload: fmt.Sprintf("%0400d", key)})
		if key%stampEvery == 0 {
			rows[i].Stamp = slides
		}
	}
	return rows
}

// slider moves a window of keys through a sorted table of its own.
type slider struct {
	path   ypath.Path
	slides model[int64]
}

func joinRows(ctx context.Context, c miniyt.Client, number int) (Actor, error) {
	s := &slider{path: home("rows", number)}
	table, err := miniyt.EnsureTable[entry](ctx, c, s.path, miniyt.Retention(retention))
	if err != nil {
		return nil, err
	}
	return s, table.Put(ctx, window(0)...)
}

func (s *slider) Step(ctx context.Context, c Client) error {
	if c.oneIn(40) {
		return s.reshard(ctx, c)
	}
	var gone, written []any
	for i := range int64(slideRows) {
		gone = append(gone, map[string]int64{"key": s.slides.known*slideRows + i})
	}
	for i, row := range window(s.slides.known + 1) {
		if i >= windowRows-slideRows || row.Stamp != 0 {
			written = append(written, row)
		}
	}
	return s.slides.change(s.slides.known+1, func() error {
		return miniyt.Transact(ctx, c, func(tx yt.TabletTx) error {
			if err := tx.DeleteRows(ctx, s.path, gone, nil); err != nil {
				return err
			}
			return tx.InsertRows(ctx, s.path, written, nil)
		})
	})
}

// reshard also copies the table over its last copy, so that tables and tablets come and go.
func (s *slider) reshard(ctx context.Context, c Client) error {
	if err := c.UnmountTable(ctx, s.path, nil); err != nil {
		return err
	}
	pivots := [][]int64{{}, {s.slides.known*slideRows + c.Rand.Int64N(windowRows)}}
	if err := c.ReshardTable(ctx, s.path, &yt.ReshardTableOptions{PivotKeys: pivots}); err != nil {
		return err
	}
	if _, err := c.CopyNode(ctx, s.path, s.path+"_copy", &yt.CopyNodeOptions{Force: true}); err != nil {
		return err
	}
	return c.MountTable(ctx, s.path, nil)
}

func (s *slider) Check(ctx context.Context, c Client) error {
	// A reshard that was cut short has left the table unmounted.
	table, err := miniyt.EnsureTable[entry](ctx, c, s.path)
	if err != nil {
		return err
	}
	rows, err := collect(table.All(ctx))
	if err != nil || len(rows) == 0 {
		return cmp.Or(err, errors.New("the table is empty"))
	}
	if err := s.slides.observe("slides", rows[0].Key/slideRows); err != nil {
		return err
	}
	want := window(s.slides.known)
	if err := sameRows("range", rows, want); err != nil {
		return err
	}
	return wantRows("SQL", miniyt.Query[entry](ctx, c, fmt.Sprintf("SELECT * FROM [%s] ORDER BY key", s.path)), want)
}
