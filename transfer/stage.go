package transfer

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/base/clock"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client/keyed"
	"github.com/miniyt/miniyt/internal/client/migrate"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// stage makes new nodes appear whole or not at all. A transaction cannot do that for dynamic tables,
// which cannot be mounted in one. So the nodes are built in a folder near their destination, and moved.
type stage struct {
	c           miniyt.Client
	folder      ypath.Path
	root        ypath.Path // in folder, where the caller builds
	destination ypath.Path
	mounts      []mount
	old         *guard // of the destination, if that is to be replaced
	bringsACL   bool   // the new nodes have ACLs of their own, which win over the old ones
}

// mount is a dynamic table in a stage, and the state it is to have at the destination.
type mount struct {
	suffix  ypath.Path // below the root
	state   string
	indexes []keyed.IndexInfo // of its source, to be built anew
}

const (
	// stageLifetime is when the folder expires, should the process be killed.
	stageLifetime = 7 * 24 * time.Hour
	// cleanupTime bounds the work that goes on after the caller's context has ended.
	cleanupTime = time.Minute
)

// placement is what becomes of a destination that exists.
type placement int

const (
	refuse placement = iota
	replace
	fill // it is a folder, which takes the children and the user attributes of the root
)

func replaceIf(overwrite bool) placement {
	if overwrite {
		return replace
	}
	return refuse
}

// staged runs build, and then moves what it has built to destination.
func staged(ctx context.Context, c miniyt.Client, destination ypath.Path, how placement, build func(*stage) error) (err error) {
	parent, err := nearestNode(ctx, c, destination)
	if err != nil {
		return err
	}
	var old *guard
	if parent == destination && how != fill {
		if how == refuse {
			return alreadyExists(destination)
		}
		if old, err = readGuards(ctx, c, destination); err != nil {
			return err
		}
		parent = parentOf(destination)
	}
	s := &stage{c: c, folder: parent.Child(".transfer-" + guid.New().String()), destination: destination, old: old}
	s.root = s.folder.Child("node")
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
		defer cancel()
		err = errors.Join(err, c.RemoveNode(ctx, s.folder, &yt.RemoveNodeOptions{Recursive: true, Force: true}))
	}()
	if _, err := c.CreateNode(ctx, s.folder, yt.NodeMap, &yt.CreateNodeOptions{Attributes: s.folderAttributes()}); err != nil {
		return err
	}
	if err := build(s); err != nil {
		return err
	}
	return s.publish(ctx, how)
}

// checkPlain refuses the attributes and selectors of a rich path, which would be ignored.
func checkPlain(path ypath.Path) error {
	rich, err := ypath.Normalize(path)
	if err == nil && rich.Path != path {
		return errs.Generic("Path %s must name a whole node, without attributes, columns or ranges", path)
	}
	return err
}

func alreadyExists(path ypath.Path) error {
	return yterrors.Errorf(yterrors.CodeAlreadyExists, "Node %s already exists; pass --overwrite to replace it", path)
}

func (s *stage) publish(ctx context.Context, how placement) error {
	for _, m := range s.mounts {
		if err := setTabletState(ctx, s.c, s.root+m.suffix, yt.TabletUnmounted); err != nil {
			return err
		}
	}
	if s.old != nil {
		if err := s.passGuards(ctx, "", s.old); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	// From here on an interrupt would leave tables unmounted.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTime*time.Duration(1+len(s.mounts)))
	defer cancel()
	if err := s.move(ctx, how); err != nil {
		return err
	}
	for _, m := range s.mounts {
		if m.state == yt.TabletUnmounted || m.indexes != nil {
			continue
		}
		if err := setTabletState(ctx, s.c, s.destination+m.suffix, m.state); err != nil {
			return errs.Generic("Table %s has all its rows, but is not mounted: %w", s.destination+m.suffix, err)
		}
	}
	return nil
}

// buildIndexes follows the move, which no table with an index could make.
func (s *stage) buildIndexes(ctx context.Context) error {
	for _, m := range s.mounts {
		if m.indexes == nil {
			continue
		}
		path := s.destination + m.suffix
		err := migrate.BuildLike(ctx, s.c, path, m.indexes)
		if err == nil && m.state == yt.TabletFrozen {
			err = s.c.FreezeTable(ctx, path, nil)
		} else if err == nil {
			err = setTabletState(ctx, s.c, path, m.state)
		}
		if err != nil {
			return errs.Generic("Table %s has all its rows, but not its indexes: %w", path, err)
		}
	}
	return nil
}

func (s *stage) move(ctx context.Context, how placement) error {
	if how != fill {
		// A node that has appeared since the start is not replaced, as its guard is unknown.
		replacing := s.old != nil
		options := &yt.MoveNodeOptions{Recursive: true, Force: replacing, PreserveOwner: &replacing, PreserveAccount: &replacing}
		_, err := s.c.MoveNode(ctx, s.root, s.destination, options)
		return err
	}
	tx, err := s.c.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Abort() }() // after a commit it does nothing
	names, err := listAll(ctx, tx, s.root)
	for i := 0; i < len(names) && err == nil; i++ {
		_, err = tx.MoveNode(ctx, s.root.ChildKey(names[i]), s.destination.ChildKey(names[i]), nil)
	}
	if err != nil {
		return err
	}
	var own map[string]any
	if err := tx.GetNode(ctx, s.root.Attr("user_attributes"), &own, nil); err != nil {
		return err
	}
	for name, value := range own {
		if err := tx.SetNode(ctx, s.destination.Attr(ypath.Escape(name)), value, nil); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// listAll lists a folder whole, however large, in order.
func listAll(ctx context.Context, c yt.CypressClient, path ypath.Path) (names []string, err error) {
	err = c.ListNode(ctx, path, &names, &yt.ListNodeOptions{MaxSize: new(int64(1 << 30))})
	slices.Sort(names)
	return names, err
}

// mount readies a table of the stage for writing.
func (s *stage) mount(ctx context.Context, suffix ypath.Path, finalState string, indexes []keyed.IndexInfo) error {
	s.mounts = append(s.mounts, mount{suffix, finalState, indexes})
	return setTabletState(ctx, s.c, s.root+suffix, yt.TabletMounted)
}

func setTabletState(ctx context.Context, c yt.Client, path ypath.Path, want string) (err error) {
	if want == yt.TabletUnmounted {
		err = c.UnmountTable(ctx, path, nil)
	} else {
		err = c.MountTable(ctx, path, &yt.MountTableOptions{Freeze: want == yt.TabletFrozen})
	}
	for pause := time.Millisecond; err == nil; pause = min(2*pause, time.Second) {
		var state string
		err = c.GetNode(ctx, path.Attr("tablet_state"), &state, nil)
		if err != nil || state == want {
			break
		}
		err = clock.Sleep(ctx, pause)
	}
	return err
}

func parentOf(path ypath.Path) ypath.Path {
	for i := len(path) - 1; i > 0; i-- {
		escapes := i - len(strings.TrimRight(string(path[:i]), `\`))
		if path[i] == '/' && escapes%2 == 0 {
			return path[:i]
		}
	}
	return path
}

// nearestNode returns path or its closest ancestor that exists.
func nearestNode(ctx context.Context, c yt.Client, path ypath.Path) (ypath.Path, error) {
	for {
		exists, err := c.NodeExists(ctx, path, nil)
		if err != nil || exists || parentOf(path) == path {
			return path, err
		}
		path = parentOf(path)
	}
}
