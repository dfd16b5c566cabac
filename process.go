package miniyt

import (
	"context"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client/keyed"
	"github.com/miniyt/miniyt/internal/client/runner"
	"github.com/miniyt/miniyt/yt"
)

// Process calls handle for each message of a queue, in order within each partition, and returns when ctx ends.
// What handle writes in tx is committed together with the progress of the consumer that has this name, so it takes
// effect exactly once. Many messages share a transaction, and handle may be called again for one that was not committed.
//
// Any number of processes may run one name: one of them works, and another takes over when it stops. The queue is
// trimmed as soon as all its registered consumers have passed. If it is removed and made anew, the consumer starts
// at the beginning of the new one. If resharding may have moved messages that it has handled, Process fails with
// CodeConsumerOffsetConflict.
//
// A message that fails is tried again, as [Attempts] says. After that Process returns an error, and leaves the
// consumer at that message, unless it was given [OnFailure]. An outage or an unmounted table is waited out instead.
func (t *Table[T]) Process(ctx context.Context, name string, handle func(tx yt.TabletTx, m Message[T]) error, options ...ProcessOption) error {
	const defaultAttempts = 5
	settings := processSettings{attempts: defaultAttempts}
	for _, o := range options {
		if o != nil {
			o.applyProcess(&settings)
		}
	}
	giveUp, suits := settings.giveUp.(func(yt.TabletTx, Message[T], error) error)
	switch {
	case name == "" || settings.attempts < 1:
		return errs.Generic("Process needs a name, and at least one attempt")
	case settings.giveUp != nil && !suits:
		return errs.Generic("The function of OnFailure takes the messages of another type than those of queue %s", t.Path())
	case t.session.Tx != nil:
		return errs.Generic("Process starts its own transactions, and cannot run in one")
	}
	config := runner.Config[T]{Client: t.session.Client, Queue: t.Path(), Name: name, Attempts: settings.attempts, Decoder: t.decoder}
	config.Handle = func(tx yt.TabletTx, m runner.Message[T]) error { return handle(tx, Message[T](m)) }
	if giveUp != nil {
		config.GiveUp = func(tx yt.TabletTx, m runner.Message[T], cause error) error { return giveUp(tx, Message[T](m), cause) }
	}
	return runner.Run(ctx, config)
}

// decoder opens the queue again, which may have been made anew with other columns.
func (t *Table[T]) decoder(ctx context.Context) (func(keyed.Rows, *T) error, error) {
	now, err := OpenTable[T](ctx, t.session.Client, t.Path())
	return func(rows keyed.Rows, value *T) error { return now.codec.decode(rows, value) }, err
}

// ProcessOption is a setting of [Table.Process].
type ProcessOption interface {
	applyProcess(*processSettings)
}

type processSettings struct {
	attempts int
	giveUp   any
}

type processOption func(*processSettings)

func (f processOption) applyProcess(s *processSettings) { f(s) }

// Attempts sets how often a message is tried by itself before it counts as failed. The default is 5. The pauses
// between attempts double from 50 ms up to 30 s, and no other message is handled meanwhile.
func Attempts(count int) ProcessOption {
	return processOption(func(s *processSettings) { s.attempts = count })
}

// OnFailure passes over a message that has failed. It calls park in place of the handler, with the last error,
// typically to put the message in another table. If park fails too, Process stops.
func OnFailure[T any](park func(tx yt.TabletTx, m Message[T], cause error) error) ProcessOption {
	return processOption(func(s *processSettings) { s.giveUp = park })
}
