package durable

import (
	"context"
	"errors"
	"fmt"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
)

const tablePath = "//tmp/rows"

type ours struct {
	client miniyt.Client
	table  *miniyt.Table[Row]
}

func openOurs(dir string) (ours, error) {
	c, err := miniyt.Open(miniyt.Dir(dir))
	if err != nil {
		return ours{}, err
	}
	table, err := miniyt.EnsureTable[Row](context.Background(), c, tablePath)
	return ours{c, table}, err
}

func (s ours) commit(rows []Row) error { return s.table.Put(context.Background(), rows...) }

func (s ours) expect(want Row) error {
	got, _, err := s.table.Get(context.Background(), want.ID)
	if err == nil && got != want {
		return fmt.Errorf("read %+v, want %+v", got, want)
	}
	return err
}

func (s ours) count() (int, error) {
	type total struct {
		N int `yson:"n"`
	}
	options := &yt.SelectRowsOptions{InputRowLimit: new(1 << 30)}
	r, err := s.client.SelectRows(context.Background(), "sum(1) AS n FROM ["+tablePath+"] GROUP BY 1", options)
	if err != nil {
		return 0, err
	}
	var t total
	if r.Next() {
		err = r.Scan(&t)
	}
	return t.N, errors.Join(err, r.Err(), r.Close())
}

func (s ours) close() error { return s.client.Close() }
