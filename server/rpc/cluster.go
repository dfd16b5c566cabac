package rpc

import (
	"cmp"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt/yson"
)

const (
	// maxReplyDelay is short, since a caller with no token can ask for it.
	maxReplyDelay = 5 * time.Second
	maxTimestamps = 1_000_000
)

func discover(c *call) error {
	if err := c.readParams(); err != nil {
		return err
	}
	var delay yson.Duration
	if err := c.params.Get("reply_delay", &delay); err != nil {
		return err
	}
	select {
	case <-time.After(min(time.Duration(delay), maxReplyDelay)):
		return c.answerWith(map[string]bool{"up": true})
	case <-c.ctx.Done():
		return c.ctx.Err()
	}
}

// nameOwnAddress names the address that the caller has reached.
func nameOwnAddress(c *call, cmd *command.DiscoverProxies) error {
	cmd.RPCAddress = func() (string, error) { return c.conn.local, nil }
	return nil
}

func countTimestamps(c *call, cmd *command.GenerateTimestamp) error {
	if err := c.params.Get("count", &cmd.Count); err != nil {
		return err
	}
	if cmd.Count < 1 || cmd.Count > maxTimestamps {
		return errs.Generic("Parameter /count must be from 1 to %d", maxTimestamps)
	}
	return nil
}

// checkPermissionByACL takes no user to mean the caller.
func checkPermissionByACL(c *call, cmd *command.CheckPermissionByACL) error {
	cmd.Subject = cmp.Or(cmd.Subject, cmd.User, "root")
	return c.runCommand(cmd)
}
