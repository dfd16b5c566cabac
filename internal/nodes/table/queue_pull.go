package table

import (
	"context"
	"time"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/tables/queue"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// The defaults of a pull, and the longest that it waits.
const (
	defaultPullRows   = 1000
	defaultPullWeight = 16 << 20
	longestPullWait   = time.Minute
)

// pullAccess checks that a pull is allowed, and returns its queue, the user to read a replica as, and
// the offset to use if the command gives none.
type pullAccess func(s *tree.Session, ref queue.Ref, partition int) (t *dynamic.Table, reader string, offset int64, err error)

// PullQueue serves pull_queue.
func (sv *Service) PullQueue(ctx context.Context, cmd *command.PullQueue) error {
	return sv.pull(ctx, &cmd.Call, cmd.Pull, func(s *tree.Session, ref queue.Ref, _ int) (*dynamic.Table, string, int64, error) {
		t, err := findLocal(s, ref, tree.Read)
		if err != nil {
			return nil, "", 0, err
		}
		return t, cmd.User, 0, authorizeWholeRows(s, t)
	})
}

// PullQueueConsumer serves pull_queue_consumer.
func (sv *Service) PullQueueConsumer(ctx context.Context, cmd *command.PullQueueConsumer) error {
	return sv.pull(ctx, &cmd.Call, cmd.Pull, func(s *tree.Session, ref queue.Ref, partition int) (t *dynamic.Table, _ string, offset int64, err error) {
		consumer, err := registeredConsumer(s, ref, cmd.ConsumerPath)
		if err == nil {
			t, err = findQueue(s, ref)
		}
		if err == nil {
			err = authorizeWholeRows(s, t)
		}
		if err != nil || cmd.Offset != nil {
			return t, "", 0, err
		}
		v, err := sv.viewIn(ctx, nil, cmd.User, consumer)
		if err == nil {
			offset, err = queue.Offset(v, ref, partition)
		}
		return t, "", offset, err
	})
}

// registeredConsumer returns a consumer that the user may read, and that is registered for a queue.
func registeredConsumer(s *tree.Session, of queue.Ref, path command.Path) (*dynamic.Table, error) {
	ref, err := queueRef(s, path)
	if err != nil {
		return nil, err
	}
	consumer, err := findLocal(s, ref, tree.Read)
	if _, registered := queue.Registrations.Get(s.Reader(), queue.Pair{Queue: of, Consumer: ref}); err == nil && !registered {
		err = yterrors.Errorf(yterrors.CodeAuthorizationError, "Consumer %s is not registered for queue %s", ref.Path, of.Path)
	}
	return consumer, err
}

// pull reads a queue, and while it has no rows waits for as long as the command asks.
func (sv *Service) pull(ctx context.Context, call *command.Call[command.Rows], p command.Pull, access pullAccess) (err error) {
	errs.Need("partition_index", p.Partition, &err)
	if ptr.Value(p.Offset) < 0 || ptr.Or(p.MaxRowCount, 1) < 1 || ptr.Or(p.MaxDataWeight, 1) < 1 {
		err = errs.Generic("Cannot read a queue at a negative offset, or with limits that are not positive")
	}
	if err != nil {
		return err
	}
	var (
		expired chan struct{}
		changed <-chan struct{}
	)
	for {
		id, empty, err := sv.pullOnce(ctx, call, p, access)
		if err != nil || !empty || p.WaitTimeout <= 0 {
			return err
		}
		if expired == nil {
			// Rows may have come before the channel was there, so read once more.
			expired = make(chan struct{})
			defer sv.config.Store.Clock().After(min(time.Duration(p.WaitTimeout), longestPullWait), func() { close(expired) }).Stop()
		} else if woken, err := sv.awaitRows(ctx, changed, expired); !woken {
			return err
		}
		changed = sv.Changed(id)
	}
}

func (sv *Service) awaitRows(ctx context.Context, changed, expired <-chan struct{}) (woken bool, err error) {
	select {
	case <-changed:
		return true, nil
	case <-expired:
		return false, nil
	case <-sv.Closed():
		return false, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// pullOnce sets the result, and returns the queue's id and whether it can be waited on for rows.
func (sv *Service) pullOnce(ctx context.Context, call *command.Call[command.Rows], p command.Pull, access pullAccess) (id guid.GUID, empty bool, err error) {
	r, _ := sv.peek(ctx, call.User, ReadOptions{}) // with no options it cannot fail
	s, err := sv.config.Tree.Session(r.snapshot, tree.Request{User: call.User})
	if err != nil {
		return id, false, err
	}
	ref, err := queueRef(s, p.QueuePath)
	if err != nil {
		return id, false, err
	}
	t, reader, stored, err := access(s, ref, *p.Partition)
	if err != nil {
		return id, false, err
	}
	r.user, p.Offset = reader, new(ptr.Or(p.Offset, stored))
	var v dynamic.View
	remote, err := r.source(&v, t)
	if err != nil {
		return id, false, err
	}
	if remote != nil {
		there := &command.PullQueue{Pull: p}
		there.QueuePath = replicaPath(remote)
		err = r.tables.readRemote(ctx, remote, there)
		call.Result = there.Result
		return id, false, err
	}
	rows, err := v.Pull(*p.Partition, *p.Offset, ptr.Or(p.MaxRowCount, defaultPullRows), ptr.Or(p.MaxDataWeight, defaultPullWeight))
	if err != nil {
		return id, false, err
	}
	call.Result = command.Rows{Stream: rows, Parameters: map[string]any{"start_offset": rows.Start}}
	return t.ID, rows.Empty(), nil
}
