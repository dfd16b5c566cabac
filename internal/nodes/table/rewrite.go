package table

import (
	"context"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/tables/index"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
)

// Mount mounts a dynamic table.
func (t Handle) Mount() error {
	return serviceOf(t.Session).MountTable(t.Session, &command.MountTable{Tablets: t.tablets()})
}

func (t Handle) tablets() command.Tablets {
	return command.Tablets{Path: command.PathOf(yt.NodeID(t.Node.ID()).YPath())}
}

// WhileUnmounted makes a change that a mounted table would refuse. The unmount and the mount are in the
// same commit, so nobody sees them. The change returns the table's node, which may be another.
func (t Handle) WhileUnmounted(change func() (*tree.Node, error)) (err error) {
	table, found := dynamic.Get(t.Session.Reader(), t.Node.ID())
	if !found || table.State() == yt.TabletUnmounted {
		_, err = change()
		return err
	}
	if err := outsideTransaction(t); err != nil {
		return err
	}
	if table.State() != yt.TabletMounted {
		return errs.Generic("Table %s is %s: mount or unmount all of it first", table.Path, table.State())
	}
	if err := serviceOf(t.Session).UnmountTable(t.Session, &command.UnmountTable{Tablets: t.tablets()}); err != nil {
		return err
	}
	if t.Node, err = change(); err != nil {
		return err
	}
	return t.Mount()
}

// PlanRebuild takes in all the rows that a sorted dynamic table is to have under another schema, as of a
// timestamp. It returns what then replaces the old ones, in a write and with the table unmounted.
func PlanRebuild(
	ctx context.Context, lease *blob.Lease, t Handle, next schema.Schema, at store.Timestamp, rows row.Source,
) (func(Handle) error, error) {
	before, _ := dynamic.Get(t.Session.Reader(), t.Node.ID())
	if !before.Sorted() || before.Replicated || !before.Upstream.IsZero() {
		return nil, errs.Generic("Table %s is a queue or is replicated, so it can only gain a column that takes null", before.Path)
	}
	format, err := dynamic.NewFormat(next)
	if err != nil {
		return nil, err
	}
	imported, err := serviceOf(t.Session).Import(ctx, lease, format, rows, at)
	return func(t Handle) error {
		now, found := dynamic.Get(t.Session.Reader(), t.Node.ID())
		if !found || now.Format != before.Format {
			return errAlteredMeanwhile(t)
		}
		if err := now.Rebuild(t.Session.Writer(), format, imported); err != nil {
			return err
		}
		return t.Session.SetContent(t.Node, dynamicContent(format))
	}, err
}

// BuildIndex makes the rows of an index over some columns, and has commit store them while the table takes no writes.
func (t Handle) BuildIndex(ctx context.Context, columns []string, unique bool, commit func(*dynamic.Import) error) error {
	table, found := dynamic.Get(t.Session.Reader(), t.Node.ID())
	if !found {
		return errTableSwitched(t.Session.Path(t.Node))
	}
	if err := authorizeWholeRows(t.Session, table); err != nil {
		return err
	}
	layout, d, err := index.Over(table.Schema(), columns, unique)
	if err != nil {
		return err
	}
	format, err := dynamic.NewFormat(layout)
	if err != nil {
		return err
	}
	sv := serviceOf(t.Session)
	lease := sv.config.Store.Lease()
	defer lease.Close()
	return sv.BuildIndex(ctx, lease, table, format, d, commit)
}
