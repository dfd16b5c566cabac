package rpc

import (
	"cmp"
	"math/rand/v2"
	"strconv"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/tx/master"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yson"
)

func startTransaction(c *call, cmd *command.StartTransaction) error {
	if cmd.Type == command.TabletTransaction && !cmd.Sticky {
		return errs.Generic("Tablet transactions must be sticky")
	}
	if err := c.execute(cmd); err != nil {
		return err
	}
	id, start := cmd.Result.TransactionID, cmd.Result.Began
	if start == 0 { // a retry has got the first answer, whose transaction may have ended since
		attach := &command.AttachTransaction{TransactionID: id}
		_ = c.do(attach)
		start = attach.Result.StartTimestamp
	}
	return c.answerWith(map[string]any{"transaction_id": id, "start_timestamp": start, "source_id": rand.Int64()})
}

func attachTransaction(c *call, cmd *command.AttachTransaction) error {
	if err := c.execute(cmd); err != nil {
		return err
	}
	tx, typ := cmd.Result, command.MasterTransaction
	if tx.Tablet {
		typ = command.TabletTransaction
	}
	return c.answerWith(map[string]any{
		"type": typ, "start_timestamp": tx.StartTimestamp, "timeout": yson.Duration(tx.Timeout),
		"atomicity": tx.Mode.Atomicity, "durability": tx.Mode.Durability, "source_id": rand.Int64(),
	})
}

// detachTransaction leaves a master transaction alive. A tablet one lives in its proxy, which forgets it.
func detachTransaction(c *call) error {
	var id guid.GUID
	if err := cmp.Or(c.readParams(), c.params.Get("transaction_id", &id)); err != nil || !master.IsTablet(id) {
		return err
	}
	return c.translate()
}

func abortTransaction(c *call, cmd *command.AbortTransaction) error {
	err := c.execute(cmd)
	if err == nil {
		c.order.forget()
	}
	return err
}

func commitTransaction(c *call, cmd *command.CommitTransaction) error {
	if err := c.order.checkWhole(c); err != nil {
		return err
	}
	if err := c.execute(cmd); err != nil {
		return err
	}
	c.order.forget()
	var cells []int
	var timestamps []yt.Timestamp
	for tag, timestamp := range cmd.Result.Timestamps {
		cell, err := strconv.Atoi(tag)
		if err != nil {
			return err
		}
		cells = append(cells, cell)
		timestamps = append(timestamps, timestamp)
	}
	return c.answerWith(map[string]any{
		"cell_tags": cells, "timestamps": timestamps, "primary_commit_timestamp": cmd.Result.Timestamp,
	})
}
