package sqltables

import (
	"context"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/nodes/table"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Rename implements [sql.Target]. The node stays in its folder. A link is itself renamed, as it is itself dropped.
func (t *Target) Rename(path string, name ast.Ident) error {
	if strings.HasPrefix(name.Name, "//") {
		return errs.Generic("RENAME TO takes a name, and %s is a path: to change the folder, move the node", name.Name)
	}
	path = strings.TrimSuffix(path, "&")
	return t.write(func(s *tree.Session) error {
		n, err := s.Resolve(path)
		if err != nil {
			return err
		}
		if !isTable(s, n) && !isView(s, n) {
			return errs.Generic("%s is no table or view: it has type %q", path, n.Type())
		}
		if n, err = s.Resolve(path + "&"); err != nil {
			return err
		}
		if content, ok := tree.Content[static.Table](s, n); ok && content.Dynamic {
			if err := t.outsideTransaction("ALTER TABLE of a dynamic table"); err != nil {
				return err
			}
		}
		from := s.Path(n)
		folder := parentOf(from)
		to := string(t.child(folder, name))
		if to == from { // only the case changes
			to = string(folder.ChildKey(name.Name))
		}
		if holdsIndex(s, n) {
			return errs.Generic("%s holds an index, and is renamed with its table", from)
		}
		indexes := indexesOf(s, n)
		return table.Handle{Session: s, Node: n}.WhileUnmounted(func() (*tree.Node, error) {
			moved, err := move(s, from, to)
			if err != nil {
				return nil, err
			}
			return moved, followRename(s, to, indexes)
		})
	})
}

func move(s *tree.Session, from, to string) (*tree.Node, error) {
	yes := new(true)
	options := &yt.MoveNodeOptions{
		PreserveAccount: yes, PreserveOwner: yes, PreserveCreationTime: yes,
		PreserveExpirationTime: yes, PreserveExpirationTimeout: yes, AllowSecondaryIndexAbandonment: true,
	}
	if _, err := s.Move(from+"&", to, options); err != nil {
		return nil, err
	}
	return s.Resolve(to)
}

// Redefine implements [sql.Target].
func (t *Target) Redefine(ctx context.Context, path string, d sql.Definition, rows sql.Rows) error {
	before, err := resolve(t.session, path, tree.Write)
	if err != nil {
		return err
	}
	if err := checkColumnRules(before, d.Schema); err != nil {
		return err
	}
	if holdsIndex(t.session, before.Node) {
		return errs.Generic("%s holds an index, and cannot be altered by itself", path)
	}
	if before.Dynamic {
		if err := t.outsideTransaction("ALTER TABLE of a dynamic table"); err != nil {
			return err
		}
	}
	alter := (&table.Alter{Options: yt.AlterTableOptions{Schema: d.Schema}}).Apply
	switch {
	case rows == nil:
	case before.Dynamic:
		lease := t.config.Store.Lease()
		defer lease.Close()
		err = rows(func(source row.BatchSource) (err error) {
			if source, err = t.limitedRebuild(before, source); err != nil {
				return err
			}
			alter, err = table.PlanRebuild(ctx, lease, before, *d.Schema, t.read.Snapshot().Timestamp(), source)
			return err
		})
	default:
		return t.fill(ctx, path, d, rows, func(s *tree.Session) (*tree.Node, error) {
			now, err := lockUnchanged(s, path, before)
			return now.Node, err
		})
	}
	if err != nil {
		return err
	}
	return t.write(func(s *tree.Session) error {
		now, err := lockUnchanged(s, path, before)
		if err != nil {
			return err
		}
		if err := setDefinition(s, now.Node, d); err != nil {
			return err
		}
		return now.WhileUnmounted(func() (*tree.Node, error) { return now.Node, alter(now) })
	})
}

// lockUnchanged locks a table, and fails if it is no longer as a statement has read it.
func lockUnchanged(s *tree.Session, path string, before table.Handle) (table.Handle, error) {
	now, err := resolve(s, path, tree.Write)
	if err != nil {
		return now, err
	}
	if err := s.Lock(now.Node, tree.LockRequest{Mode: tree.Exclusive}); err != nil {
		return now, err
	}
	now, err = resolve(s, path, tree.Write) // as it is under the lock
	if err != nil {
		return now, err
	}
	if now.Node.ID() != before.Node.ID() || !now.Schema.Equal(*before.Schema) || !sameChunks(now.Chunks, before.Chunks) {
		return now, yterrors.Errorf(yterrors.CodeTransactionLockConflict, "Table %s was changed by a concurrent command", path)
	}
	return now, nil
}

func sameChunks(a, b chunklist.List) bool {
	if a == b {
		return true
	}
	for before, chunk := range a.From(0) {
		if chunk != b.At(before.Chunks) {
			return false
		}
	}
	return a.Stats() == b.Stats()
}

// checkColumnRules refuses to take away a name that an ACL has a rule for. A column that was renamed
// would be open to all.
func checkColumnRules(t table.Handle, next *schema.Schema) error {
	var acl []struct {
		Columns []string `yson:"columns"`
	}
	if _, err := t.Session.AsRoot().DecodeAttribute(t.Node, "effective_acl", &acl); err != nil {
		return err
	}
	for _, entry := range acl {
		i := slices.IndexFunc(entry.Columns, func(name string) bool { return t.Schema.Index(name) >= 0 && next.Index(name) < 0 })
		if i >= 0 {
			return errs.Generic("An ACL has a rule for column %q: change that before the column loses its name", entry.Columns[i])
		}
	}
	return nil
}
