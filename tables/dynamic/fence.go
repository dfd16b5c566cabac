package dynamic

import (
	"context"
	"time"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// fence keeps commits from a table while a [Bulk] builds on its rows.
type fence struct {
	table   guid.GUID
	lowered chan struct{}
}

// fencePatience ends the wait for a fence, since two operations may each hold one that the other needs.
const fencePatience = time.Minute

func errFenced(t *Table) error {
	return yterrors.Errorf(yterrors.CodeTransactionLockConflict, "Table %s is locked by a bulk insert", t.Path)
}

func (m *Manager) fenceOf(id guid.GUID) *fence {
	if m.fenced.Load() == 0 {
		return nil
	}
	f, _ := m.fences.Load(id)
	raised, _ := f.(*fence)
	return raised
}

// checkFence fails if the table has a fence other than own, which may be nil.
func (m *Manager) checkFence(t *Table, own *fence) error {
	if m.fenceOf(t.ID) != own {
		return errFenced(t)
	}
	return nil
}

// awaitFence returns when the fence that a table has, if any, is lowered.
func (m *Manager) awaitFence(ctx context.Context, t *Table) error {
	f := m.fenceOf(t.ID)
	if f == nil {
		return nil
	}
	select {
	case <-f.lowered:
		return nil
	case <-ctx.Done():
		return yterrors.Convert(ctx.Err())
	case <-time.After(fencePatience):
		return errFenced(t)
	}
}

// raiseFence returns once every commit that got past the fence is visible.
func (m *Manager) raiseFence(ctx context.Context, t *Table) (*fence, error) {
	f := &fence{t.ID, make(chan struct{})}
	for {
		if _, taken := m.fences.LoadOrStore(t.ID, f); !taken {
			break
		}
		if err := m.awaitFence(ctx, t); err != nil {
			return nil, err
		}
	}
	m.fenced.Add(1)
	// An update that changes nothing still waits for those before it.
	if err := m.store.Update(func(*store.Txn) error { return nil }); err != nil {
		m.lowerFence(f)
		return nil, err
	}
	return f, nil
}

func (m *Manager) lowerFence(f *fence) {
	m.fences.Delete(f.table)
	m.fenced.Add(-1)
	close(f.lowered)
}
