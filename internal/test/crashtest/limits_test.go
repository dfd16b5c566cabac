package crashtest

import (
	"errors"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

func TestDeepValueIsRefusedOrSurvives(t *testing.T) {
	type attrs = map[string]any
	const table = ypath.Path("//tmp/table")
	ctx := t.Context()
	e, err := engine.Open(engine.Config{})
	check(t, err)
	defer func() { check(t, e.Close()) }()
	c := client.New(e, "")
	check(t, create(table, yt.NodeTable, nil)(ctx, c))
	for _, depth := range []int{100, yson.MaxDepth - 3, yson.MaxDepth - 2, yson.MaxDepth} {
		deep := attrs{"value": yson.RawValue(strings.Repeat("[", depth) + strings.Repeat("]", depth))}
		_, documentErr := c.CreateNode(ctx, ypath.Path("//tmp/document"), yt.NodeDocument, &yt.CreateNodeOptions{Force: true, Attributes: deep})
		_, txErr := c.StartTx(ctx, &yt.StartTxOptions{Attributes: deep})
		_, operationErr := c.StartOperation(ctx, yt.OperationErase, attrs{"table_path": table, "annotations": deep}, nil)
		if err := errors.Join(documentErr, txErr, operationErr); depth == 100 {
			check(t, err)
		}
		if err := e.Check(); err != nil {
			t.Fatalf("at depth %d: %v", depth, err)
		}
	}
}

func TestFileCacheIsReadAfterADiskFailure(t *testing.T) {
	const cache, emptyMD5 = ypath.Path("//tmp"), "d41d8cd98f00b204e9800998ecf8427e"
	var full atomic.Bool
	e, err := open(vfs.WithHook(vfs.NewMem(), func(op vfs.Op, _ string) error {
		if op == vfs.OpSync && full.Load() {
			return syscall.ENOSPC
		}
		return nil
	}), 0)
	check(t, err)
	defer func() { _ = e.Close() }() // it repeats the failure
	ctx, c := t.Context(), client.New(e, "")
	check(t, create(fileA, yt.NodeFile, nil)(ctx, c))
	want, err := c.PutFileToCache(ctx, fileA, emptyMD5, &yt.PutFileToCacheOptions{CachePath: cache})
	check(t, err)
	full.Store(true)
	if err := create(fileB, yt.NodeFile, nil)(ctx, c); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("a write to a full disk = %v", err)
	}
	if got, err := c.GetFileFromCache(ctx, emptyMD5, &yt.GetFileFromCacheOptions{CachePath: cache}); err != nil || got != want {
		t.Fatalf("GetFileFromCache = %v, %v, want %v", got, err, want)
	}
}
