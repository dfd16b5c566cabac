package table

import (
	"runtime"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// Query returns a dynamic table for an SQL query, which sees every committed row.
func (r *Reader) Query(t Handle, path ypath.Rich) (scan.Table, error) {
	table, _ := dynamic.Get(r.snapshot, t.Node.ID())
	if table != nil && isPlain(path) && servesReads(table) {
		a, err := r.tables.accessPlain(r.snapshot, r.user, "#"+t.Node.ID().String(), tree.Read)
		if err != nil {
			return nil, err
		}
		return r.scannable(a)
	}
	chosen, err := r.tables.SelectColumns(t.Session, path, false)
	if err != nil {
		return nil, err
	}
	selection, err := r.tables.pinRows(chosen, true)
	if err != nil {
		return nil, err
	}
	r.kept = append(r.kept, selection.Pin)
	runtime.AddCleanup(r, (*dynamic.Pin).Release, selection.Pin)
	return selection, nil
}

func isPlain(path ypath.Rich) bool {
	return path.Columns == nil && path.Ranges == nil && path.RenameColumns == nil && len(path.Attributes) == 0
}

func servesReads(t *dynamic.Table) bool {
	return t.Replicated || t.State() == yt.TabletMounted || t.State() == yt.TabletFrozen
}
