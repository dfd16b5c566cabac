package migrate

import (
	"context"
	"slices"

	"github.com/miniyt/miniyt/internal/client/keyed"
	"github.com/miniyt/miniyt/tables/index"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// This file gives a copy its indexes. They are tied to it before its first row, so the cluster fills and checks them.
// No tie survives a move: the copy takes the table's place unmounted, and is tied to them again before its mount.

// untiedAttribute lists, on a copy, the indexes that it must have before it is mounted in the table's place.
const untiedAttribute = "miniyt_untied_indexes"

// indexesAfter returns the indexes of a copy. One that still awaits a conversion gets only those that the table has.
func (m *migration) indexesAfter(r *rewrite) (indexes []Index) {
	fits := func(x Index) bool {
		_, _, err := index.Over(&r.schema, x.Columns, x.Unique)
		return err == nil
	}
	for _, x := range m.Indexes {
		have, found := m.existing(x.Name)
		if fits(x) && (found || r.last) {
			indexes = append(indexes, x)
			continue
		}
		if !found {
			continue
		}
		kept := Index{Name: x.Name, Unique: have.Kind == index.Unique}
		for _, column := range have.Schema.KeyColumns() {
			kept.Columns = append(kept.Columns, lastName(column, r.former[len(m.state.Former):]))
		}
		if fits(kept) {
			indexes = append(indexes, kept)
		}
	}
	return indexes
}

// stageIndexes ties empty indexes to the empty copy, and mounts them.
func (m *migration) stageIndexes(ctx context.Context, r *rewrite) error {
	for _, x := range r.indexes {
		layout, d, err := index.Over(&r.schema, x.Columns, x.Unique)
		if err != nil {
			return err
		}
		holder, err := m.createHolder(ctx, m.stagingPath(), x.Name, layout)
		if err != nil {
			return err
		}
		if err := m.createTie(ctx, m.stagingPath(), holder, d); err != nil {
			return err
		}
		if err := m.mount(ctx, holder); err != nil {
			return err
		}
	}
	return nil
}

// sealIndexes makes those of a full, unmounted copy ready to be moved.
func (m *migration) sealIndexes(ctx context.Context, staging ypath.Path) error {
	indexes, err := keyed.ListIndexes(ctx, m.client, staging)
	if err != nil {
		return err
	}
	for _, x := range indexes {
		if err := m.seal(ctx, x.Holder); err != nil {
			return err
		}
		if err := m.client.RemoveNode(ctx, x.Object, nil); err != nil {
			return err
		}
	}
	return nil
}

// moveIndexes puts those of the copy in their places, once tx has removed those of the table.
func (m *migration) moveIndexes(ctx context.Context, tx yt.Tx, indexes []Index) error {
	for _, x := range indexes {
		home := index.PathOf(m.state.Home, x.Name)
		leftOver, err := m.isLeftOver(ctx, home, x.Name)
		if err != nil {
			return err
		}
		options := &yt.MoveNodeOptions{Force: leftOver, PreserveAccount: new(true)}
		if _, err := tx.MoveNode(ctx, index.PathOf(m.stagingPath(), x.Name), home, options); err != nil {
			return err
		}
	}
	return nil
}

// removeStagedIndexes removes those of a copy that has failed.
func (m *migration) removeStagedIndexes(ctx context.Context) error {
	staging, err := readState(ctx, m.client, m.stagingPath())
	if err != nil {
		return err
	}
	for _, x := range staging.indexes {
		if err := m.remove(x.Holder)(ctx); err != nil {
			return err
		}
	}
	for _, x := range staging.Untied {
		if err := m.removeLeftOver(ctx, m.stagingPath(), x); err != nil {
			return err
		}
	}
	return nil
}

func (m *migration) removeLeftOver(ctx context.Context, table ypath.Path, x Index) error {
	path := index.PathOf(table, x.Name)
	leftOver, err := m.isLeftOver(ctx, path, x.Name)
	if !leftOver || err != nil {
		return err
	}
	return m.remove(path)(ctx)
}

// retieStep finishes a replacement whose copy has taken the table's place.
func (m *migration) retieStep(context.Context) (step, error) {
	if len(m.state.Untied) == 0 {
		return nil, nil
	}
	i := slices.IndexFunc(m.state.Untied, func(x Index) bool {
		_, tied := m.existing(x.Name)
		return !tied
	})
	if i >= 0 {
		return m.leased(func(ctx context.Context) error { return m.retie(ctx, m.state.Untied[i]) }), nil
	}
	return m.leased(func(ctx context.Context) error {
		m.disturbed = true
		return m.client.RemoveNode(ctx, m.state.ID.YPath().Attr(untiedAttribute), &yt.RemoveNodeOptions{PrerequisiteOptions: m.fenced()})
	}), nil
}

func (m *migration) retie(ctx context.Context, x Index) error {
	holder := index.PathOf(m.state.Home, x.Name)
	leftOver, err := m.isLeftOver(ctx, holder, x.Name)
	if err != nil {
		return err
	}
	if m.state.State != yt.TabletUnmounted { // it was mounted by hand, so its indexes may have missed writes
		for _, stale := range m.state.Untied {
			if err := m.removeLeftOver(ctx, m.state.Home, stale); err != nil {
				return err
			}
		}
		return m.tie(ctx, x)
	}
	if !leftOver {
		return m.tie(ctx, x)
	}
	_, d, err := index.Over(&m.state.Schema, x.Columns, x.Unique)
	if err != nil {
		return err
	}
	return m.createTie(ctx, m.state.Home, holder, d)
}
