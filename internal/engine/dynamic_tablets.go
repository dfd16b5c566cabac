package engine

import (
	"context"
	"reflect"
	"strings"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func init() {
	handle((*Engine).mountTable)
	handle((*Engine).unmountTable)
	handle((*Engine).remountTable)
	handle(func(e *Engine, _ context.Context, cmd *command.FreezeTable) error {
		return e.transit(cmd, cmd.Tablets, dynamic.Freeze)
	})
	handle(func(e *Engine, _ context.Context, cmd *command.UnfreezeTable) error {
		return e.transit(cmd, cmd.Tablets, dynamic.Unfreeze)
	})
	handle((*Engine).reshardTable)
	handle((*Engine).reshardTableAutomatic)
	handle((*Engine).getTablePivotKeys)
	handle((*Engine).getTabletInfos)
}

// tabletChange is a command's hold on the table whose tablets it changes.
type tabletChange struct {
	*tree.Session
	node  *tree.Node
	table *dynamic.Table
	span  dynamic.Span
}

func (e *Engine) changeTablets(cmd command.Command, chosen command.Tablets, change func(tabletChange) error) error {
	return e.write(cmd, atPath(chosen.Path, func(s *tree.Session, path string) error {
		table, node, err := findDynamic(s, path, tree.Mount)
		if err != nil {
			return err
		}
		return change(tabletChange{s, node, table, dynamic.Span{First: chosen.First, Last: chosen.Last}})
	}))
}

// lock fails if a master transaction holds the table.
func (c tabletChange) lock() error {
	return c.Lock(c.node, tree.LockRequest{Mode: tree.Exclusive})
}

func (e *Engine) transit(cmd command.Command, chosen command.Tablets, how dynamic.Transition) error {
	return e.changeTablets(cmd, chosen, func(c tabletChange) error {
		if err := c.lock(); err != nil {
			return err
		}
		return e.dynamic().Transit(c.Writer(), c.table, c.span, how, nil)
	})
}

func (e *Engine) unmountTable(_ context.Context, cmd *command.UnmountTable) error {
	if cmd.Force {
		return e.transit(cmd, cmd.Tablets, dynamic.ForceUnmount)
	}
	return e.transit(cmd, cmd.Tablets, dynamic.Unmount)
}

func (e *Engine) mountTable(_ context.Context, cmd *command.MountTable) error {
	how := dynamic.Mount
	if cmd.Freeze {
		how = dynamic.MountFrozen
	}
	return e.changeTablets(cmd, cmd.Tablets, func(c tabletChange) (err error) {
		place := &dynamic.Placement{Path: c.Path(c.node)}
		if err := c.lock(); err != nil {
			return err
		}
		if place.Settings, err = c.settings(); err != nil {
			return err
		}
		if place.Cells, err = c.cells(&cmd.MountTableOptions); err != nil {
			return err
		}
		if gate := e.Mischief().Gate(StageMount, place.Path); gate != nil {
			place.Held = true
			// It fails only once the instance is closed, and a reopened one finishes the mount itself.
			c.Writer().OnVisible(func() { gate.Then(func() { _ = e.dynamic().FinishMount(c.table.ID) }) })
		}
		c.Writer().OnVisible(e.dynamic().Committed)
		return e.dynamic().Transit(c.Writer(), c.table, c.span, how, place)
	})
}

func (c tabletChange) settings() (dynamic.Settings, error) {
	return readSettings(func(name string) (yson.RawValue, bool) { return c.Attribute(c.node, name) })
}

// readSettings reads the attributes that a mount puts into force. Those in @mount_config win.
func readSettings(attribute func(name string) (yson.RawValue, bool)) (dynamic.Settings, error) {
	settings := dynamic.DefaultSettings()
	var config map[string]yson.RawValue
	if raw, found := attribute("mount_config"); found && yson.Unmarshal(raw, &config) != nil {
		return settings, errs.Generic(`Attribute "mount_config" must be a map`)
	}
	for field, value := range reflect.ValueOf(&settings).Elem().Fields() {
		if field.Tag.Get("attribute") == "-" {
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("yson"), ",")
		raw, found := config[name]
		if !found {
			raw, found = attribute(name)
		}
		if !found {
			continue
		}
		if name == "min_data_ttl" {
			settings.MinTTLGiven = true
		}
		if err := yson.Unmarshal(raw, value.Addr().Interface()); err != nil {
			return settings, errs.Generic("Error parsing table mount configuration: attribute %q: %w", name, err)
		}
	}
	return settings, nil
}

func (c tabletChange) cells(o *yt.MountTableOptions) ([]guid.GUID, error) {
	var bundle string
	if _, err := c.DecodeAttribute(c.node, "tablet_cell_bundle", &bundle); err != nil {
		return nil, err
	}
	cells := o.TargetCellIDs
	switch {
	case o.CellID != nil && !o.CellID.IsZero() && len(cells) > 0:
		return nil, errs.Generic(`At most one of "cell_id" and "target_cell_ids" must be specified`)
	case o.CellID != nil && !o.CellID.IsZero():
		cells = []guid.GUID{*o.CellID}
	case len(cells) == 0 && c.CellID(bundle).IsZero():
		return nil, errs.Generic("No healthy tablet cells in bundle %q", bundle)
	case len(cells) == 0:
		return []guid.GUID{c.CellID(bundle)}, nil
	}
	for _, id := range cells {
		var owner string
		cell, found := c.NodeByID(id)
		if found && cell.Type() == string(yt.NodeTabletCell) {
			_, _ = c.DecodeAttribute(cell, "tablet_cell_bundle", &owner) // a failure leaves no owner
		}
		if owner != bundle {
			return nil, yterrors.Errorf(yterrors.CodeResolveError, "No such tablet cell %v in bundle %q", id, bundle)
		}
	}
	return cells, nil
}

func (e *Engine) remountTable(_ context.Context, cmd *command.RemountTable) error {
	return e.changeTablets(cmd, cmd.Tablets, func(c tabletChange) error {
		settings, err := c.settings()
		if err != nil {
			return err
		}
		return e.dynamic().Remount(c.Writer(), c.table, c.span, settings)
	})
}

// pivotKeys converts a list of lists. An empty one stays distinct from none.
func pivotKeys(given any) (keys [][]row.Value, err error) {
	if given == nil {
		return nil, nil
	}
	keys = [][]row.Value{}
	if err := rowcodec.Convert(given, &keys); err != nil {
		return nil, errs.Generic("Error parsing pivot keys: %w", err)
	}
	return keys, nil
}

func (e *Engine) reshardTable(_ context.Context, cmd *command.ReshardTable) (err error) {
	r := dynamic.Resharding{Count: cmd.TabletCount, Uniform: cmd.Uniform, Slicing: cmd.EnableSlicing, TrimmedRowCounts: cmd.TrimmedRowCounts}
	if r.Pivots, err = pivotKeys(cmd.PivotKeys); err != nil {
		return err
	}
	return e.changeTablets(cmd, cmd.Tablets, func(c tabletChange) error {
		if err := c.lock(); err != nil {
			return err
		}
		_, err := c.table.Reshard(c.Writer(), c.span, r)
		return err
	})
}

func (e *Engine) reshardTableAutomatic(_ context.Context, cmd *command.ReshardTableAutomatic) error {
	if cmd.First != nil || cmd.Last != nil {
		return errs.Generic("Tablet indices cannot be specified for automatic reshard")
	}
	return e.changeTablets(cmd, cmd.Tablets, func(c tabletChange) error {
		var config dynamic.BalancerConfig
		if _, err := c.DecodeAttribute(c.node, "tablet_balancer_config", &config); err != nil {
			return err
		}
		ids, err := c.table.Balance(c.Writer(), config, cmd.KeepActions)
		for _, id := range ids {
			cmd.Result = append(cmd.Result, yt.NodeID(id))
		}
		return err
	})
}

// readDynamic returns a view of the latest state of a table that the user may read.
func (e *Engine) readDynamic(user string, path command.Path) (dynamic.View, *store.Snapshot, error) {
	snapshot := e.store.View()
	a, err := e.dynamic().access(snapshot, user, path, tree.Read)
	if err != nil {
		return dynamic.View{}, nil, err
	}
	return a.table.View(snapshot), snapshot, nil
}

func (e *Engine) getTablePivotKeys(_ context.Context, cmd *command.GetTablePivotKeys) error {
	snapshot := e.store.View()
	a, err := e.dynamic().access(snapshot, cmd.User, cmd.Path, tree.Read)
	if err != nil {
		return err
	}
	v := a.table.View(snapshot)
	if err := v.RequireSorted(); err != nil {
		return err
	}
	if err := e.dynamic().authorizeColumns(snapshot, a, v.Schema().KeyColumns()); err != nil {
		return err
	}
	keys := make([]any, len(v.Tablets))
	for i, tablet := range v.Tablets {
		named := row.Row{}
		for n, value := range tablet.PivotKey() {
			named = append(named, row.Cell{Name: v.Schema().Columns[n].Name, Value: value})
		}
		keys[i] = named
		if cmd.RepresentKeyAsList {
			keys[i] = tablet.PivotKey()
		}
	}
	cmd.Result, err = yson.MarshalFormat(keys, yson.FormatBinary)
	return err
}

func (e *Engine) getTabletInfos(_ context.Context, cmd *command.GetTabletInfos) error {
	v, _, err := e.readDynamic(cmd.User, cmd.Path)
	indexes := need("tablet_indexes", cmd.Indexes, &err)
	if err != nil {
		return err
	}
	for _, index := range indexes {
		info, err := v.Info(index)
		if err != nil {
			return err
		}
		if cmd.RequestErrors {
			info.TabletErrors = []*yterrors.Error{}
		}
		cmd.Result.Tablets = append(cmd.Result.Tablets, info)
	}
	return nil
}
