//go:build examples

// Package visits has the tests of docs/guide-testing.md.
package visits

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
	"github.com/miniyt/miniyt/yttest"
)

const pagesPath = "//home/site/pages"

type Page struct {
	URL    string `yson:"url,key"`
	Visits int64  `yson:"visits"`
}

func countVisit(ctx context.Context, c yt.Client, url string) (visits int64, err error) {
	pages, err := miniyt.OpenTable[Page](ctx, c, pagesPath)
	if err != nil {
		return 0, err
	}
	err = miniyt.Transact(ctx, c, func(tx yt.TabletTx) error {
		page, _, err := pages.In(tx).Get(ctx, url)
		if err != nil {
			return err
		}
		visits = page.Visits + 1
		return pages.In(tx).Put(ctx, Page{url, visits})
	})
	return visits, err
}

func newSite(t *testing.T) *yttest.Cluster {
	return yttest.New(t, yttest.DynamicTable(pagesPath, Page{"/", 41}))
}

func TestAVisitIsCounted(t *testing.T) {
	visits, err := countVisit(t.Context(), newSite(t), "/")
	if visits != 42 || err != nil {
		t.Fatalf("got %d, %v", visits, err)
	}
}

func TestAConflictIsCountedOnce(t *testing.T) {
	c := newSite(t)
	c.Inject(yttest.Fault{Command: "commit_transaction", Code: yterrors.CodeTransactionLockConflict})
	visits, err := countVisit(t.Context(), c, "/")
	if visits != 42 || err != nil {
		t.Fatalf("got %d, %v", visits, err)
	}
}

func TestAnOutageIsReported(t *testing.T) {
	c := newSite(t)
	c.Inject(yttest.Fault{Command: "lookup_rows", Code: yterrors.CodeUnavailable, Times: yttest.Always})
	if _, err := countVisit(t.Context(), c, "/"); !errors.Is(err, yterrors.CodeUnavailable) {
		t.Fatalf("got %v", err)
	}
}

func TestAReaderCannotCount(t *testing.T) {
	c := yttest.New(t, yttest.DynamicTable(pagesPath, Page{"/", 41}), yttest.Users("reader"))
	if _, err := countVisit(t.Context(), c.As("reader"), "/"); !errors.Is(err, yterrors.CodeAuthorizationError) {
		t.Fatalf("got %v", err)
	}
}

func TestAReportExpires(t *testing.T) {
	c, report := yttest.New(t), ypath.Path("//tmp/report")
	expiring := &yt.CreateNodeOptions{Attributes: map[string]any{"expiration_timeout": time.Hour.Milliseconds()}}
	if _, err := c.CreateNode(t.Context(), report, yt.NodeTable, expiring); err != nil {
		t.Fatal(err)
	}
	c.Advance(2 * time.Hour)
	if exists, err := c.NodeExists(t.Context(), report, nil); exists || err != nil {
		t.Fatalf("got %t, %v", exists, err)
	}
}
