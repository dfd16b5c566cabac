package suite_test

import (
	"context"
	"reflect"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

func scanEvery[T any](t *testing.T, open func() (yt.TableReader, error)) (rows []T) {
	t.Helper()
	r, err := open()
	suite.Check(t, err)
	defer func() { suite.Check(t, r.Close()) }()
	for r.Next() {
		var row T
		suite.Check(t, r.Scan(&row))
		rows = append(rows, row)
	}
	suite.Check(t, r.Err())
	return rows
}

func TestJournalKeepsBytes(t *testing.T) {
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, path := t.Context(), ypath.Path("//tmp/log")
		_, err := c.CreateNode(ctx, path, yt.NodeJournal, nil)
		suite.Check(t, err)
		w, err := c.WriteJournal(ctx, path, nil)
		suite.Check(t, err)
		var want []yt.JournalRow
		for i := range 3000 {
			want = append(want, yt.JournalRow{Payload: []byte{byte(i), 0xff, byte(i >> 8)}})
			suite.Check(t, w.Write(want[i]))
		}
		suite.Check(t, w.Commit())
		suite.Check(t, c.TruncateJournal(ctx, path, 2500, nil))
		got := scanEvery[yt.JournalRow](t, func() (yt.TableReader, error) { return c.ReadJournal(ctx, path, nil) })
		if !reflect.DeepEqual(got, want[:2500]) {
			t.Errorf("the journal has %d rows, or other ones than were written", len(got))
		}
	})
}

type counted struct {
	K int64 `yson:"k,key"`
	N int64 `yson:"n"`
}

func writeFragment(ctx context.Context, c miniyt.Client, cookie yt.WriteFragmentCookie, row counted) (yt.WriteFragmentResult, error) {
	w, err := c.WriteTableFragment(ctx, cookie, nil)
	if err != nil {
		return yt.WriteFragmentResult{}, err
	}
	if err := w.Write(row); err != nil {
		return yt.WriteFragmentResult{}, err
	}
	err = w.Commit()
	return w.Result(), err
}

func TestFragmentsAreWrittenAtOnce(t *testing.T) {
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, path := t.Context(), ypath.Path("//tmp/t")
		_, err := c.CreateNode(ctx, path, yt.NodeTable, nil)
		suite.Check(t, err)
		started, err := c.StartDistributedWriteSession(ctx, path, &yt.StartDistributedWriteSessionOptions{CookieCount: new(3)})
		suite.Check(t, err)
		var writers errgroup.Group
		results := make([]yt.WriteFragmentResult, len(started.Cookies))
		for i, cookie := range started.Cookies {
			writers.Go(func() (err error) {
				results[i], err = writeFragment(ctx, c, cookie, counted{K: int64(i)})
				return err
			})
		}
		suite.Check(t, writers.Wait())
		suite.Check(t, c.PingDistributedWriteSession(ctx, started.Session, nil))
		suite.Check(t, c.FinishDistributedWriteSession(ctx, started.Session, results, nil))
		got := scanEvery[counted](t, func() (yt.TableReader, error) { return c.ReadTable(ctx, path, nil) })
		if want := []counted{{K: 0}, {K: 1}, {K: 2}}; !reflect.DeepEqual(got, want) {
			t.Errorf("rows = %v, want %v", got, want)
		}
	})
}

// countInBoth writes each number up to last to both tables, in one transaction.
func countInBoth(ctx context.Context, c miniyt.Client, tables []ypath.Path, last int64) error {
	for n := range last + 1 {
		tx, err := c.BeginTabletTx(ctx, nil)
		if err != nil {
			return err
		}
		for _, path := range tables {
			if err := tx.InsertRows(ctx, path, []any{counted{K: n, N: n}}, nil); err != nil {
				return err
			}
		}
		if err := tx.Commit(); err != nil {
			return err
		}
	}
	return nil
}

func TestTablesAreBackedUpAtOneMomentBesideAWriter(t *testing.T) {
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		const last = 60
		ctx, tables := t.Context(), []ypath.Path{"//tmp/a", "//tmp/b"}
		manifest := func(from, to ypath.Path) yt.BackupManifest {
			return yt.BackupManifest{Clusters: map[string][]yt.TableBackupManifest{"miniyt": {
				{SourcePath: tables[0] + from, DestinationPath: tables[0] + to},
				{SourcePath: tables[1] + from, DestinationPath: tables[1] + to},
			}}}
		}
		rowsOf := func(path ypath.Path) []counted {
			return scanEvery[counted](t, func() (yt.TableReader, error) {
				return c.SelectRows(ctx, "* FROM ["+string(path)+"] LIMIT 1000", nil)
			})
		}
		for _, path := range tables {
			_, err := c.CreateNode(ctx, path, yt.NodeTable, &yt.CreateNodeOptions{Attributes: map[string]any{
				"dynamic": true, "schema": schema.MustInfer(counted{}), "enable_dynamic_store_read": true,
			}})
			suite.Check(t, err)
			suite.Check(t, c.MountTable(ctx, path, nil))
		}
		var writer errgroup.Group
		writer.Go(func() error { return countInBoth(ctx, c, tables, last) })
		for range 10 {
			suite.Check(t, c.CreateTableBackup(ctx, manifest("", ".saved"), &yt.CreateTableBackupOptions{Force: true}))
			suite.Check(t, c.RestoreTableBackup(ctx, manifest(".saved", ".back"), &yt.RestoreTableBackupOptions{Force: true, Mount: true}))
			if a, b := rowsOf("//tmp/a.back"), rowsOf("//tmp/b.back"); !reflect.DeepEqual(a, b) {
				t.Errorf("one backup has %d rows, and the other %d", len(a), len(b))
			}
		}
		suite.Check(t, writer.Wait())
		if got := len(rowsOf("//tmp/a")); got != last+1 {
			t.Errorf("the source has %d rows, want %d", got, last+1)
		}
	})
}

func TestMaintenanceIsAddedAndRemoved(t *testing.T) {
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		ctx := t.Context()
		suite.Check(t, c.CheckClusterLiveness(ctx, &yt.CheckClusterLivenessOptions{CheckCypressRoot: true}))
		_, err := c.CreateNode(ctx, ypath.Path("//sys/http_proxies/p"), yt.NodeMap, nil)
		suite.Check(t, err)
		added, err := c.AddMaintenance(ctx, yt.MaintenanceComponentHTTPProxy, "p", yt.MaintenanceTypeBan, "upgrade", nil)
		suite.Check(t, err)
		options := &yt.RemoveMaintenanceOptions{}
		options.IDs = append(options.IDs, added.ID)
		counts, err := c.RemoveMaintenance(ctx, yt.MaintenanceComponentHTTPProxy, "p", options)
		if err != nil || counts[yt.MaintenanceTypeBan] != 1 {
			t.Errorf("RemoveMaintenance = %v, %v, want one ban", counts, err)
		}
	})
}
