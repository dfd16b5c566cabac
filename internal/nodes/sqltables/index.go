package sqltables

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/nodes/table"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/tables/index"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// heldIndex is a secondary index of a table.
type heldIndex struct {
	sql.Index // its name is the path of its holder, unless it is named
	index.Definition
	path  string
	named bool // SQL or the typed layer has made it
}

// indexesOf returns those of a node, which may be of any type.
func indexesOf(s *tree.Session, n *tree.Node) (list []heldIndex) {
	t, found := dynamic.Get(s.Reader(), n.ID())
	if !found {
		return nil
	}
	for x, holder := range t.IndexList(s.Reader()) {
		held := heldIndex{Definition: x.Definition, path: holder.Path}
		if node, found := s.NodeByID(holder.ID); found {
			held.path = s.Path(node)
			held.named, _ = s.AsRoot().DecodeAttribute(node, index.NameAttribute, &held.Name) // any other value is no name
		}
		held.Name = cmp.Or(held.Name, held.path)
		mapping, _ := x.Mapping(t, holder) // no alteration leaves one that fails
		for i, c := range t.Schema().Columns {
			if mapping.Uses(i) {
				held.Columns = append(held.Columns, c.Name)
			}
		}
		list = append(list, held)
	}
	return list
}

func holdsIndex(s *tree.Session, n *tree.Node) bool {
	t, found := dynamic.Get(s.Reader(), n.ID())
	return found && !t.IndexOf.IsZero()
}

// CreateIndex implements [sql.Target].
func (t *Target) CreateIndex(ctx context.Context, path string, x sql.Index, ifNotExists bool) error {
	if err := t.outsideTransaction("CREATE INDEX"); err != nil {
		return err
	}
	before, err := resolve(t.session, path, tree.Write)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(indexesOf(t.session, before.Node), func(held heldIndex) bool { return strings.EqualFold(held.Name, x.Name) }) {
		if ifNotExists {
			return nil
		}
		return yterrors.Errorf(yterrors.CodeAlreadyExists, "Table %s already has an index %s", path, x.Name)
	}
	return before.BuildIndex(ctx, x.Columns, x.Unique, func(rows *dynamic.Import) error {
		return t.write(func(s *tree.Session) error {
			now, err := lockUnchanged(s, path, before)
			if err != nil {
				return err
			}
			return now.WhileUnmounted(func() (*tree.Node, error) { return now.Node, addIndex(now, x, rows) })
		})
	})
}

// addIndex gives an unmounted table an index with these rows, which may be nil. It has the ACL of the table.
func addIndex(t table.Handle, x sql.Index, rows *dynamic.Import) error {
	s, path := t.Session, t.Session.Path(t.Node)
	layout, d, err := index.Over(t.Schema, x.Columns, x.Unique)
	if err != nil {
		return err
	}
	inherited := map[string]any{}
	for _, name := range index.Inherited {
		var value any
		if found, _ := s.DecodeAttribute(t.Node, name, &value); found { // any value will do
			inherited[name] = value
		}
	}
	holderPath := string(index.PathOf(ypath.Path(path), x.Name))
	node, err := create(s, holderPath, yt.NodeTable, index.Attributes(x.Name, layout, inherited))
	if err != nil {
		return err
	}
	if rows != nil {
		rows.Fill(s.Writer(), node.ID())
	}
	if _, err := table.Tie(s, path, holderPath, d); err != nil {
		return err
	}
	return table.Handle{Session: s, Node: node}.Mount()
}

// DropIndex implements [sql.Target].
func (t *Target) DropIndex(folder, path string, name ast.Ident, ifExists bool) error {
	if err := t.outsideTransaction("DROP INDEX"); err != nil {
		return err
	}
	found, err := t.findIndexes(folder, path, name)
	switch {
	case err != nil:
		return err
	case len(found) == 0 && ifExists:
		return nil
	case len(found) == 0:
		return yterrors.Errorf(yterrors.CodeResolveError, "There is no index %s in %s", name.Name, cmp.Or(path, folder))
	case len(found) > 1:
		return errs.Generic("Several tables have an index %s: write DROP INDEX %[1]s ON table", name.Name)
	}
	return t.write(func(s *tree.Session) error { return s.Remove(found[0], nil) })
}

// findIndexes returns the paths of the indexes that have a name.
func (t *Target) findIndexes(folder, path string, name ast.Ident) (found []string, _ error) {
	tables := []string{path}
	if path == "" {
		keys, err := t.List(folder)
		if err != nil {
			return nil, err
		}
		tables = nil
		for _, key := range keys {
			tables = append(tables, string(ypath.Path(folder).ChildKey(key)))
		}
	}
	for _, at := range tables {
		n, err := t.session.Resolve(at)
		if err != nil {
			return nil, err
		}
		for _, held := range indexesOf(t.session, n) {
			if held.named && name.Matches(held.Name) && !slices.Contains(found, held.path) {
				found = append(found, held.path)
			}
		}
	}
	return found, nil
}

// dropIndexes removes the named indexes of a table that is about to go.
func dropIndexes(s *tree.Session, n *tree.Node) error {
	for _, held := range indexesOf(s, n) {
		if !held.named {
			continue
		}
		if err := s.Remove(held.path, nil); err != nil {
			return err
		}
	}
	return nil
}

// followRename ties an unmounted table that has just been moved to the indexes that it had. The named ones move too.
func followRename(s *tree.Session, to string, indexes []heldIndex) error {
	for _, held := range indexes {
		if held.named {
			holder, err := resolve(s, held.path, tree.Write)
			if err != nil {
				return err
			}
			held.path = string(index.PathOf(ypath.Path(to), held.Name))
			if err := holder.WhileUnmounted(func() (*tree.Node, error) { return move(s, s.Path(holder.Node), held.path) }); err != nil {
				return err
			}
		}
		if _, err := table.Tie(s, to, held.path, held.Definition); err != nil {
			return err
		}
	}
	return nil
}
