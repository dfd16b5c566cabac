package engine

import (
	"cmp"
	"context"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/tables/queue"
	"github.com/miniyt/miniyt/yt"
)

func init() {
	handle((*Engine).createQueueProducerSession)
	handle((*Engine).removeQueueProducerSession)
	handle((*Engine).pushQueueProducer)
}

// producing is a producer's session, as one transaction sees it.
type producing struct {
	*queue.Session
	tx       *dynamic.Tx
	producer *dynamic.Table
	session  *tree.Session
	queue    queue.Ref
}

// inSession runs work on a producer's session, in the command's transaction or in one of its own.
func (e *Engine) inSession(ctx context.Context, cmd command.Command, named command.ProducerSession, own ownTx, work func(producing) error) error {
	user, options := cmd.Request().User, command.Group[yt.TransactionOptions](cmd)
	s, err := e.tree().Session(e.store.View(), tree.Request{User: user})
	id := need("session_id", named.SessionID, &err)
	if err != nil {
		return err
	}
	pair, err := queuePair(s, command.Subscription{QueuePath: named.QueuePath, ConsumerPath: named.ProducerPath})
	if err != nil {
		return err
	}
	producer, err := findLocal(s, pair.Consumer, tree.Write)
	if err != nil {
		return err
	}
	return e.dynamic().inTx(ctx, &options, own, func(tx *dynamic.Tx) error {
		v, err := e.viewIn(ctx, tx, user, producer)
		if err != nil {
			return err
		}
		session, err := queue.ReadSession(v, pair.Queue, id)
		if err != nil {
			return err
		}
		return work(producing{session, tx, producer, s, pair.Queue})
	})
}

// save writes the session, with new data of its user if there is any.
func (p producing) save(meta any, requireSync bool) (err error) {
	if meta != nil {
		if p.UserMeta, err = rowcodec.ToValue(meta); err != nil {
			return err
		}
	}
	return p.tx.Write(p.producer, func(b *dynamic.Batch) error {
		b.RequireSync = requireSync
		return p.Write(b)
	})
}

func (e *Engine) createQueueProducerSession(ctx context.Context, cmd *command.CreateQueueProducerSession) error {
	// The answer to a mutation id is final, a lost conflict included.
	own := ownTx{update: e.updater(tree.Request{User: cmd.User}, cmd, func(*tree.Session) {}), repeatable: cmd.MutatingOptions == nil}
	return e.inSession(ctx, cmd, cmd.ProducerSession, own, func(p producing) error {
		if _, err := findQueue(p.session, p.queue); err != nil {
			return err
		}
		p.Epoch++
		if err := p.save(cmd.UserMeta, true); err != nil {
			return err
		}
		meta, err := rowcodec.ToAny(p.UserMeta)
		cmd.Result = yt.CreateQueueProducerSessionResult{Epoch: p.Epoch, SequenceNumber: p.Sequence, UserMeta: meta}
		return err
	})
}

func (e *Engine) removeQueueProducerSession(ctx context.Context, cmd *command.RemoveQueueProducerSession) error {
	return e.inSession(ctx, cmd, cmd.ProducerSession, ownTx{repeatable: true}, func(p producing) error {
		return p.tx.Write(p.producer, p.Delete)
	})
}

func (e *Engine) pushQueueProducer(ctx context.Context, cmd *command.PushQueueProducer) (err error) {
	epoch, rows, requireSync := need("epoch", cmd.Epoch, &err), cmd.Rows, ptr.Or(cmd.RequireSyncReplica, true)
	if err != nil {
		return err
	}
	if rows == nil {
		rows = row.StreamOf(nil)
	}
	return e.inSession(ctx, cmd, cmd.ProducerSession, ownTx{mode: cmd.WriteMode}, func(p producing) error {
		t, err := findLocal(p.session, p.queue, tree.Write)
		if err != nil {
			return err
		}
		if err := cmp.Or(t.RequireOrdered(), p.CheckEpoch(epoch)); err != nil {
			return err
		}
		push := p.Push(rows, cmd.SequenceNumber)
		if err := p.tx.Write(t, func(b *dynamic.Batch) error {
			b.RequireSync = requireSync
			return b.Insert(push, dynamic.InsertMode{})
		}); err != nil {
			return err
		}
		cmd.Result = yt.PushQueueProducerResult{LastSequenceNumber: p.Sequence, SkippedRowCount: push.Skipped}
		return p.save(cmd.UserMeta, requireSync)
	})
}
