package engine

import (
	"cmp"
	"context"
	"math"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// alteration finishes an alter_table in a write, with the table locked.
type alteration func(t tableNode) error

// planSwitch moves the rows of a table that turns dynamic or static, outside the store's sequencer. It
// returns nil for any other change.
func (e *Engine) planSwitch(ctx context.Context, lease *blob.Lease, t tableNode, o *yt.AlterTableOptions) (_ alteration, err error) {
	if ptr.Or(o.Dynamic, t.Dynamic) == t.Dynamic {
		return nil, nil
	}
	if err := outsideTransaction(t); err != nil {
		return nil, err
	}
	var finish alteration
	before, _ := dynamic.Get(t.session.Reader(), t.node.ID())
	if t.Dynamic {
		finish, err = e.planStatic(ctx, lease, new(before.View(t.session.Reader())), o)
	} else {
		finish, err = e.planDynamic(ctx, t, o)
	}
	return func(now tableNode) error {
		if after, _ := dynamic.Get(now.session.Reader(), now.node.ID()); now.Table != t.Table || after != before {
			return errAlteredMeanwhile(now)
		}
		return finish(now)
	}, err
}

func errAlteredMeanwhile(t tableNode) error {
	return yterrors.Errorf(yterrors.CodeConcurrentTransactionLockConflict, "Table %s was changed by a concurrent command", t.session.Path(t.node))
}

func outsideTransaction(t tableNode) error {
	if !t.session.Transaction().IsZero() {
		return errs.Generic("Operation cannot be performed in transaction: a dynamic table is altered outside of one")
	}
	return nil
}

func (e *Engine) planDynamic(ctx context.Context, t tableNode, o *yt.AlterTableOptions) (_ alteration, err error) {
	altered := t.Table
	if o.Schema != nil {
		if altered, err = t.Alter(dynamicSchema(*o.Schema)); err != nil {
			return nil, err
		}
	}
	format, err := dynamic.NewFormat(*altered.Schema)
	if err != nil {
		return nil, err
	}
	selection, err := altered.Select(blockCache.of(e), ypath.Rich{})
	if err != nil {
		return nil, err
	}
	rows := selection.Open(ctx, static.Control{})
	defer func() { err = cmp.Or(err, rows.Close()) }()
	imported, err := format.Import(rows, e.store.View().Timestamp())
	return func(t tableNode) error {
		spec := dynamic.Spec{
			ID: t.node.ID(), Path: t.session.Path(t.node), Format: format, Rows: imported, Upstream: ptr.Value(o.UpstreamReplicaID),
		}
		if _, err := dynamic.Create(t.session.Writer(), spec); err != nil {
			return err
		}
		return t.session.SetContent(t.node, dynamicContent(format))
	}, err
}

func (e *Engine) planStatic(ctx context.Context, lease *blob.Lease, v *dynamic.View, o *yt.AlterTableOptions) (alteration, error) {
	rows, err := v.Export()
	if err != nil {
		return nil, err
	}
	if !ptr.Or(o.UpstreamReplicaID, v.Upstream).IsZero() {
		return nil, errs.Generic("Can only set upstream replica for dynamic tables")
	}
	content, err := static.Weak().Alter(*v.Schema())
	if err != nil {
		return nil, err
	}
	w, err := static.NewWriter(e.tableStorage(lease), content.Schema, static.WidestLimits())
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if _, err := w.Copy(ctx, rows, math.MaxInt64); err != nil {
		return nil, err
	}
	content.Chunks, err = w.Finish()
	if err == nil && o.Schema != nil {
		content, err = content.Alter(*o.Schema)
	}
	return func(t tableNode) error {
		v.Drop(t.session.Writer())
		return t.session.SetContent(t.node, content)
	}, err
}

// alterDynamic changes a table that is dynamic and stays so. As on a cluster, its schema may only grow,
// even while it has no rows.
func alterDynamic(t tableNode, o *yt.AlterTableOptions) error {
	if o.Schema == nil && o.UpstreamReplicaID == nil {
		return nil
	}
	if err := outsideTransaction(t); err != nil {
		return err
	}
	table, _ := dynamic.Get(t.session.Reader(), t.node.ID())
	if err := table.RequireUnmounted("alter table"); err != nil {
		return err
	}
	next := *table.Schema()
	if o.Schema != nil {
		format, err := dynamic.NewFormat(dynamicSchema(*o.Schema))
		if err != nil {
			return err
		}
		next = format.Schema
	}
	if err := typecheck.CheckUpdate(*table.Schema(), next, typecheck.UpdateOptions{Dynamic: true}); err != nil {
		return err
	}
	table, err := table.Alter(t.session.Writer(), next, ptr.Or(o.UpstreamReplicaID, table.Upstream))
	if err != nil {
		return err
	}
	return t.session.SetContent(t.node, dynamicContent(table.Format))
}
