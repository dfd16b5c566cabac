package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/catalog/lake/internal/register"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// This file enters tables in the register. All of it but draft runs under Service.settling.

func (t *table) usesFolder() bool {
	return t.Table.Storage != nil && (t.Table.Type == catalog.Managed || t.Table.Type == catalog.External)
}

// digest stands for the parts of the definition that say which bytes of a file a column shows.
func (t *table) digest() string {
	text, _ := json.Marshal(t.shape()) // plain data cannot fail
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

func (t *table) columnNames() (names []string) {
	for _, c := range t.Table.Columns {
		names = append(names, c.Name)
	}
	for _, p := range t.Table.Partitions {
		names = append(names, p.Name)
	}
	return union(names, nil)
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func (t *table) matches(e register.Entry) bool { return e.Table == t.ID && e.Folder == t.Folder }

// draft returns the entry that t would get if nothing were known of who defined it.
func (s *Service) draft(t *table) register.Entry {
	return register.Entry{
		NodeID: t.nodeID, Node: t.node, Table: t.ID, Born: t.born, Folder: t.Folder, Managed: t.Table.Type == catalog.Managed,
		Vouched: s.atHome(t), Columns: t.columnNames(), Shape: t.digest(),
	}
}

// gone reports whether the table of an entry is no longer where the entry says.
func (s *Service) gone(ctx context.Context, e register.Entry) bool {
	if e.Left {
		return true
	}
	var id string
	err := s.root.GetNode(ctx, e.Node.Attr("id"), &id, nil)
	return stored.Missing(err) || err == nil && id != e.NodeID
}

// admit returns the entry of a committed table, and makes it if need be. definer is the user from whom
// this very definition came, or "".
func (s *Service) admit(ctx context.Context, t *table, definer string) register.Entry {
	e, known := s.register.OfNode(t.nodeID)
	if !known {
		e, known = s.followRename(ctx, t)
	}
	fresh := !known || !t.matches(e)
	switch {
	case !known:
		e = s.draft(t)
	case fresh:
		old := s.register.Edit(e.Order, func(e *register.Entry) { e.Left, e.Managed = true, false })
		e = s.draft(t)
		e.Columns, e.Shape = union(e.Columns, old.Columns), old.Shape
		s.tidy(old)
	}
	if definer != "" {
		e = s.endorse(ctx, t, e, definer, fresh)
	}
	_, _ = s.keysOf(ctx, e) // so that they are remembered; a use of the table reports a failure
	if fresh {
		return s.register.Add(e)
	}
	if definer == "" {
		return e
	}
	return s.register.Edit(e.Order, func(now *register.Entry) {
		e.Files = now.Files
		*now = e
	})
}

// followRename moves an entry to the node that a rename has made of its own.
func (s *Service) followRename(ctx context.Context, t *table) (register.Entry, bool) {
	for _, e := range s.register.Overlapping(s.space.Key(t.Folder)) {
		if !e.Left && e.Table == t.ID && e.Born == t.born && s.gone(ctx, e) {
			return s.register.Edit(e.Order, func(e *register.Entry) { e.NodeID, e.Node = t.nodeID, t.node }), true
		}
	}
	return register.Entry{}, false
}

// endorse gives an entry what follows from the rights of the table's definer.
func (s *Service) endorse(ctx context.Context, t *table, e register.Entry, definer string, fresh bool) register.Entry {
	c := caller{Service: s, user: definer}
	e.Columns = union(e.Columns, t.columnNames())
	e.Vouched = e.Vouched || c.mayUseLocation(ctx, t) == nil
	if s.isRemote(e.Folder) && c.holdsKeys(ctx, e) {
		first := e.KeyHolder == ""
		e.KeyHolder = definer
		e.Unchecked = e.Unchecked || first && s.tookBlindly(ctx, t, e)
	}
	if c.mayReadAll(ctx, t.node, e.Columns) == nil {
		e.Shape = t.digest()
	}
	if !fresh {
		return e
	}
	e.Definer, e.Senior = definer, true
	for _, other := range s.register.Overlapping(s.space.Key(t.Folder)) {
		refusal := cmp.Or(c.mayReach(ctx, other, yt.PermissionRead, ""), c.mayReach(ctx, other, yt.PermissionWrite, ""))
		e.Senior = e.Senior && refusal == nil
	}
	return e
}

// admitAll enters the tables that were made or moved unseen, and returns all that use a folder. It
// passes over a node that holds no sound definition.
func (s *Service) admitAll(ctx context.Context) ([]*table, error) {
	tables, err := s.committedTables(ctx)
	for _, t := range tables {
		t.entry = s.admit(ctx, t, "")
	}
	return tables, err
}

// admitOlder enters the tables that are older than the register, on the word of their definitions.
func (s *Service) admitOlder(ctx context.Context) error {
	tables, err := s.committedTables(ctx)
	_, noMark := os.Stat(filepath.Join(s.host.Dir, store.UnsavedMark))
	// MANAGED sorts after EXTERNAL, and such a table comes before any that looks into its folder.
	slices.SortStableFunc(tables, func(a, b *table) int {
		return cmp.Or(cmp.Compare(b.Table.Type, a.Table.Type), cmp.Compare(a.born, b.born))
	})
	for _, t := range tables {
		if _, known := s.register.OfNode(t.nodeID); !known {
			e := s.draft(t)
			e.Definer, e.Vouched = t.Table.Creator, true
			// Its files must not be left out of a backup because this run lacks their root.
			e.Files = t.current(e.Files)
			e.Files.Seen = e.Managed && s.space.OutOfReach(t.Folder)
			if noMark == nil && s.owned(e) {
				e.Files.Seen, e.Files.Unsaved = true, true
			}
			s.register.Add(e)
		}
	}
	return err
}

func (s *Service) committedTables(ctx context.Context) (all []*table, _ error) {
	parent := stored.Databases(catalog.DefaultRoot)
	databases, err := s.children(ctx, parent)
	for _, database := range databases {
		names, _ := s.children(ctx, parent.ChildKey(database)) // a node of another kind holds no tables
		for _, name := range names {
			t, err := readTable(ctx, s.root, parent.ChildKey(database).ChildKey(name))
			if err == nil && t.usesFolder() {
				all = append(all, t)
			}
		}
	}
	return all, cmp.Or(err, ctx.Err())
}

// children takes a node that is missing for one with no children.
func (s *Service) children(ctx context.Context, node ypath.Path) (names []string, _ error) {
	err := s.root.ListNode(ctx, node, &names, nil)
	if stored.Missing(err) {
		return nil, nil
	}
	return names, err
}
