package store

import (
	"errors"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/miniyt/miniyt/internal/base/vfs"
)

// fullFor returns a hook that refuses one kind of call on some files while full is set.
func fullFor(full *atomic.Bool, failing vfs.Op, suffix string) vfs.Hook {
	return func(op vfs.Op, name string) error {
		if op == failing && strings.HasSuffix(name, suffix) && full.Load() {
			return syscall.ENOSPC
		}
		return nil
	}
}

func wantWritable(t *testing.T, s *Store, mem *vfs.Mem) {
	t.Helper()
	check(t, s.Stopped())
	check(t, appendTo(s, "after", large(3)))
	check(t, s.Check())
	s = mustOpen(t, powerLoss(mem))
	wantPopulated(t, s)
	wantContent(t, s.View(), "after", large(3))
}

func TestFullDiskFailsOnlyTheUpload(t *testing.T) {
	for _, failing := range []vfs.Op{vfs.OpCreate, vfs.OpWrite, vfs.OpSync, vfs.OpClose} {
		var full atomic.Bool
		mem := vfs.NewMem()
		s := populated(t, vfs.WithHook(mem, fullFor(&full, failing, ".blob")))
		full.Store(true)
		if err := appendTo(s, "g", large(2)); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("an upload whose %s fails = %v", failing, err)
		}
		full.Store(false)
		wantWritable(t, s, mem)
	}
}

func TestFullDiskFailsOnlyTheCheckpoint(t *testing.T) {
	var full atomic.Bool
	mem := vfs.NewMem()
	s := populated(t, vfs.WithHook(mem, fullFor(&full, vfs.OpWrite, ".checkpoint.tmp")))
	full.Store(true)
	if err := s.Checkpoint(); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("a checkpoint with no room = %v", err)
	}
	wantWritable(t, s, mem)
	check(t, s.Close())
}

func TestCommitTakesTheRoomOfAnUpload(t *testing.T) {
	var full atomic.Bool
	mem := vfs.NewMem()
	s := populated(t, vfs.WithHook(mem, func(op vfs.Op, name string) error {
		if op == vfs.OpTruncate {
			full.Store(false)
		}
		return fullFor(&full, vfs.OpWrite, "")(op, name)
	}))
	lease := s.Lease()
	defer lease.Close()
	upload := lease.Create()
	_, err := upload.Write(make([]byte, 4<<20))
	check(t, err)
	full.Store(true)
	check(t, appendTo(s, "small", []byte("inline")))
	if _, err := upload.Finish(); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the upload that lost its room = %v", err)
	}
	wantWritable(t, s, mem)
}
