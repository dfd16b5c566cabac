package engine

import (
	"context"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/ypath"
)

// upload is a write whose data streams in. As on a cluster, a transaction of its own holds the lock
// meanwhile, so a rival is refused at once, and a failed write leaves nothing.
type upload struct {
	title string
	// whole says that all the data is at hand and small. Then the three steps make one commit.
	whole bool
	// begin finds, checks and locks the node.
	begin func(*tree.Session) error
	// stream stores the data. It holds no session.
	stream func() error
	// finish gives the node its content.
	finish func(*tree.Session) error
}

func (e *Engine) upload(ctx context.Context, cmd command.Command, u upload) error {
	if u.whole {
		return e.write(cmd, func(s *tree.Session) error {
			if err := u.begin(s); err != nil {
				return err
			}
			if err := u.stream(); err != nil {
				return err
			}
			return u.finish(s)
		})
	}
	var id guid.GUID
	within := func(s *tree.Session, step func(*tree.Session) error) error {
		s, err := s.Under(id)
		if err != nil {
			return err
		}
		return step(s)
	}
	err := e.write(cmd, func(s *tree.Session) (err error) {
		options := tree.TransactionOptions{NoLease: true, Transient: true, Attributes: map[string]any{"title": u.title}}
		if id, err = s.StartTransaction(options); err != nil {
			return err
		}
		return within(s, u.begin)
	})
	if err != nil {
		return err
	}
	committed := false
	defer func() {
		if !committed {
			// This fails only if the store has stopped, and then the next open aborts the transaction.
			_ = e.tree().Write(tree.Request{}, func(s *tree.Session) error { return s.AbortTransaction(id) })
		}
	}()
	if err := u.stream(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	err = e.write(cmd, func(s *tree.Session) error {
		if err := within(s, u.finish); err != nil {
			return err
		}
		return s.CommitTransaction(id)
	})
	committed = err == nil
	return err
}

// storageSettings are the attributes that a path asks a write to set on its node.
type storageSettings []struct{ attribute, value string }

// settingsOf returns those that are given among the codecs of a path and its layout, which only a
// table has. An append can change none.
func settingsOf(path ypath.Rich, layout string) (given storageSettings, err error) {
	for _, setting := range (storageSettings{{"compression_codec", path.Compression}, {"erasure_codec", path.Erasure}, {"optimize_for", layout}}) {
		switch {
		case setting.value == "":
		case path.IsAppend():
			return nil, errs.Generic(`YPath attributes "append" and %q are not compatible`, setting.attribute)
		default:
			given = append(given, setting)
		}
	}
	return given, nil
}

func (all storageSettings) apply(s *tree.Session, n *tree.Node) error {
	for _, setting := range all {
		if err := s.SetAttribute(n, setting.attribute, setting.value); err != nil {
			return err
		}
	}
	return nil
}

// uploadLease keeps the chunks that an upload makes. It reads none, so however long it takes, it does
// not hold back those that others make and drop meanwhile.
func (e *Engine) uploadLease() *blob.Lease {
	lease := e.store.Lease()
	lease.Narrow()
	return lease
}
