package engine

import (
	"context"
	"errors"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/nodes/table"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/tx/master"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func init() {
	handle((*Engine).attachTransaction)
	handle((*Engine).getTableMountInfo)
}

func (e *Engine) attachTransaction(_ context.Context, cmd *command.AttachTransaction) error {
	id := guid.GUID(cmd.TransactionID)
	return e.read(cmd, func(s *tree.Session) error {
		if master.IsTablet(id) {
			tx, err := e.tables().Find(id)
			if err != nil {
				return err
			}
			cmd.Result = command.Attached{
				Tablet: true, StartTimestamp: yt.Timestamp(tx.Start()), Mode: command.WriteMode(tx.Mode()), Timeout: tx.Timeout(),
			}
			return nil
		}
		tx, found := master.Find(s.Reader(), id)
		if !found {
			return yterrors.Errorf(yterrors.CodeNoSuchTransaction, "No such transaction %v", id)
		}
		cmd.Result = command.Attached{StartTimestamp: yt.Timestamp(e.tables().StickyStart(id)), Timeout: tx.Timeout}
		return nil
	})
}

func (e *Engine) getTableMountInfo(_ context.Context, cmd *command.GetTableMountInfo) error {
	path, err := cmd.Path.Rich()
	if err != nil {
		return err
	}
	return e.read(cmd, func(s *tree.Session) error {
		t, err := table.Resolve(s, path, tree.Read)
		if errors.Is(err, yterrors.CodeAuthorizationError) && t.Table != nil && s.Authorize(t.Node, tree.Write) == nil {
			err = nil
		}
		if err != nil {
			return err
		}
		cmd.Result = command.MountInfo{TableID: t.Node.ID(), Schema: t.Schema, Dynamic: t.Dynamic}
		if state, found := dynamic.Get(s.Reader(), t.Node.ID()); found {
			cmd.Result.Upstream = state.Upstream
		}
		return nil
	})
}
