//go:build unix

package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/miniyt/miniyt"
)

var instancePaths = []path{
	{"instance/rows", 200_000, "dynamic rows", whole(proportional, func(t *trial, c miniyt.Client) {
		dynamicTable(t, c, table, t.n, recordOf)
	})},
	{"instance/nodes", 20_000, "nodes", whole(proportional, func(t *trial, c miniyt.Client) {
		for i := 0; i < t.n; i += batchRows {
			t.Check(c.SetNode(ctx, nth(dir, i), numbered(min(batchRows, t.n-i)), withParents))
		}
	})},
	{"instance/static", 500_000, "static rows", whole(streaming, func(t *trial, c miniyt.Client) {
		t.Check(writeRecords(c, table, t.n))
	})},
}

// whole measures what acts on all of a durable instance, whose content fill makes and which takes so
// much to load.
func whole(loading need, fill func(*trial, miniyt.Client)) func(*trial) {
	return func(t *trial) {
		folder := t.TempDir()
		data, backup := miniyt.Dir(filepath.Join(folder, "data")), filepath.Join(folder, "backup")
		c := t.open(data)
		fill(t, c)
		t.once("close", streaming, c.Close)
		t.once("reopen", loading, func() error {
			c = t.open(data)
			return nil
		})
		t.repeat("fork", fixed, 5000, func(int) error {
			fork, err := c.Fork()
			if err != nil {
				return err
			}
			return errors.Join(fork.SetNode(ctx, other, 1, nil), fork.Close())
		})
		t.once("back up", streaming, func() error { return withFile(backup, func(f *os.File) error { return c.Backup(ctx, f) }) })
		t.once("restore", loading, func() error {
			return withFile(backup, func(f *os.File) error { return miniyt.Restore(filepath.Join(folder, "restored"), f) })
		})
		t.once("check", loading, func() error { return c.CheckIntegrity(ctx) })
	}
}
