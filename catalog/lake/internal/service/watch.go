package service

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/catalog/lake/internal/register"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// The catalog runs in its clients, so the lake learns who defined or deleted a table by watching their
// commands. A change that comes by other commands is found later, and has nobody's rights behind it.

// change is a definition or a removal that may yet be committed.
type change struct {
	topmost guid.GUID // null outside a transaction
	node    ypath.Path
	user    string
	digest  string // of the definition
	removed string // or else the id of the node
	// closed says that columns of the removed table were closed to its definer, who so must not inherit its files.
	closed bool
}

// changes wait until their transactions end.
type changes struct {
	mu      sync.Mutex
	waiting []change
}

var tablesPrefix = string(stored.Databases(catalog.DefaultRoot)) + "/"

// tableNode returns the node of a table if path is that, followed by suffix.
func tableNode(path command.Path, suffix string) (ypath.Path, bool) {
	plain, _ := path.Plain() // the command reports a bad path
	node, hasSuffix := strings.CutSuffix(plain, suffix)
	names, hasPrefix := strings.CutPrefix(node, tablesPrefix)
	return ypath.Path(node), hasSuffix && hasPrefix && strings.Count(names, "/") == 1
}

// Watch implements [engine.Lake].
func (s *Service) Watch(ctx context.Context, cmd command.Command, next command.Driver) error {
	return s.watch(ctx, cmd, command.Interceptor(s.keepInStep).Before(next))
}

// keepInStep vets the update of a table against its Iceberg metadata.
func (s *Service) keepInStep(ctx context.Context, cmd command.Command, next command.Driver) error {
	set, _ := cmd.(*command.Set)
	if set == nil {
		return next.Do(ctx, cmd)
	}
	node, defines := tableNode(set.Path, "/@"+stored.Attribute)
	if !defines {
		return next.Do(ctx, cmd)
	}
	given := &table{node: node}
	old, err := readTable(ctx, s.as(set, set.TransactionOptions).client(set.User), node)
	if err == nil && yson.Unmarshal(set.Value, &given.Record) == nil {
		if err := s.vetUpdate(ctx, old, given); err != nil {
			return err
		}
	}
	return next.Do(ctx, cmd)
}

// watch stands before the lake's own commands too.
func (s *Service) watch(ctx context.Context, cmd command.Command, next command.Driver) error {
	var seen change
	var err error
	switch cmd := cmd.(type) {
	case *command.Set:
		if node, ok := tableNode(cmd.Path, "/@"+stored.Attribute); ok {
			seen, err = s.as(cmd, cmd.TransactionOptions).vet(ctx, node, cmd.Value)
		}
	case *command.Remove:
		if node, ok := tableNode(cmd.Path, ""); ok {
			seen.node = node
			_ = s.as(cmd, cmd.TransactionOptions).client("").GetNode(ctx, node.Attr("id"), &seen.removed, nil) // the command reports it
			seen.closed = s.closedToDefiner(ctx, seen.removed)
		}
	}
	if err != nil {
		return err
	}
	if err := next.Do(ctx, cmd); err != nil || seen.node == "" {
		return err
	}
	seen.topmost, _ = s.host.Topmost(guid.GUID(command.Group[yt.TransactionOptions](cmd).TransactionID))
	s.changes.mu.Lock()
	s.changes.waiting = append(s.changes.waiting, seen)
	s.changes.mu.Unlock()
	if seen.topmost.IsZero() {
		_ = s.Settle(context.WithoutCancel(ctx)) // the change stands, and the next use of a table tries again
	}
	return nil
}

func (s *Service) closedToDefiner(ctx context.Context, nodeID string) bool {
	if s.load(ctx) != nil {
		return false
	}
	e, known := s.register.OfNode(nodeID)
	if !known || e.Definer == "" {
		return false
	}
	closed, _ := caller{Service: s, user: e.Definer}.check(ctx, e.Node, yt.PermissionRead, e.Columns)
	return len(closed) > 0
}

func (s *Service) as(cmd command.Command, tx *yt.TransactionOptions) caller {
	return caller{Service: s, user: cmp.Or(cmd.Request().User, "root"), tx: tx}
}

// vet refuses early a definition that its table could not be used under.
func (c caller) vet(ctx context.Context, node ypath.Path, definition yson.RawValue) (change, error) {
	t := &table{node: node}
	if yson.Unmarshal(definition, &t.Record) != nil || !t.usesFolder() {
		return change{}, nil // it reaches no files
	}
	seen := change{node: node, user: c.user, digest: t.digest()}
	if c.superuser() {
		return seen, nil
	}
	old, err := readTable(ctx, c.client(""), node)
	if err == nil && old.digest() != seen.digest {
		// A new name or place for a closed column would open it.
		if err := c.mayReadAll(ctx, node, old.columnNames()); err != nil {
			return seen, err
		}
	}
	if err == nil && old.Folder == t.Folder {
		return seen, nil
	}
	return seen, c.mayUseLocation(ctx, t)
}

// ended returns the changes whose transactions have ended, one way or the other. They go on waiting.
func (s *Service) ended() (found []change) {
	s.changes.mu.Lock()
	defer s.changes.mu.Unlock()
	for _, c := range s.changes.waiting {
		if _, alive := s.host.Topmost(c.topmost); !alive {
			found = append(found, c)
		}
	}
	return found
}

// followChanges brings the register up to the changes that were committed. Definitions go first,
// since an entry must follow a rename before it can be taken for that of a deleted table.
func (s *Service) followChanges(ctx context.Context) {
	ctx = context.WithoutCancel(ctx) // it works for other callers too
	ended := s.ended()
	done := map[change]bool{}
	for _, c := range ended {
		done[c] = true
		if c.digest == "" {
			continue
		}
		t, err := readTable(ctx, s.root, c.node)
		if err == nil && t.digest() == c.digest {
			s.admit(ctx, t, c.user)
		}
	}
	for _, c := range ended {
		if e, ok := s.register.OfNode(c.removed); ok && s.gone(ctx, e) {
			s.tidy(s.register.Edit(e.Order, func(e *register.Entry) {
				e.Left = true
				if c.closed {
					e.Definer = ""
				}
			}))
		}
	}
	s.changes.mu.Lock()
	defer s.changes.mu.Unlock()
	s.changes.waiting = slices.DeleteFunc(s.changes.waiting, func(c change) bool { return done[c] })
}
