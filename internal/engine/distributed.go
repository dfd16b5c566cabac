package engine

import (
	"context"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/nodes/table"
)

func init() {
	handleWrite(table.StartDistributedWrite)
	handle((*Engine).pingDistributedWriteSession)
	handle((*Engine).writeTableFragment)
	handleWrite(table.FinishDistributedWrite)
}

func (e *Engine) pingDistributedWriteSession(_ context.Context, cmd *command.PingDistributedWriteSession) error {
	return e.read(cmd, func(s *tree.Session) error {
		id, err := table.WriteSessionTransaction(s, cmd.Session)
		if err != nil {
			return err
		}
		return e.tree().Ping(id, false)
	})
}

func (e *Engine) writeTableFragment(ctx context.Context, cmd *command.WriteTableFragment) error {
	limits, err := writerLimits(cmd.TableWriter)
	if err != nil {
		return err
	}
	var fragment *table.Fragment
	err = e.read(cmd, func(s *tree.Session) (err error) {
		fragment, err = table.PlanFragment(s, cmd.Cookie)
		return err
	})
	if err != nil {
		return err
	}
	if cmd.Rows == nil {
		cmd.Rows = row.StreamOf(nil)
	}
	lease := e.uploadLease()
	defer lease.Close()
	if err := fragment.Write(ctx, e.tables().Storage(lease), limits, cmd.Rows); err != nil {
		return err
	}
	return e.write(cmd, func(s *tree.Session) (err error) {
		cmd.Result, err = fragment.Keep(s)
		return err
	})
}
