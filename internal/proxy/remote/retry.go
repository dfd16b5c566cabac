package remote

import (
	"errors"
	"slices"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/tx/master"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// passingCodes name failures of the cluster, not of the command.
var passingCodes = []yterrors.ErrorCode{
	yterrors.CodeTransportError, yterrors.CodeNoSuchService, yterrors.CodeUnavailable, yterrors.CodePeerBanned,
	yterrors.CodeRPCRequestQueueSizeLimitExceeded, yterrors.CodeRequestQueueSizeLimitExceeded, yterrors.CodeProxyBanned,
}

// Passing reports whether a command that failed so may succeed if it is sent again.
func Passing(err error) bool {
	return slices.ContainsFunc(passingCodes, func(code yterrors.ErrorCode) bool { return errors.Is(err, code) })
}

// Repeatable reports whether the driver can send a command twice with the effect of sending it once.
func Repeatable(cmd command.Command) bool { return isIdempotent(cmd) || keepsAnswer(cmd) }

func isIdempotent(cmd command.Command) bool {
	info := command.InfoOf(cmd)
	return !info.Volatile || info.Name == "ping_transaction" || info.Name == "abort_transaction" || startsTabletTx(cmd)
}

// keepsAnswer reports whether a cluster, given a mutation id, answers a repeat of the command from memory.
// The proxy of a tablet transaction keeps no answers, and some parts of a batch may take no id.
func keepsAnswer(cmd command.Command) bool {
	info := command.InfoOf(cmd)
	return tabletTxOf(cmd).IsZero() && info.Name != "execute_batch" && info.Takes("mutation_id")
}

func startsTabletTx(cmd command.Command) bool {
	start, starts := cmd.(*command.StartTransaction)
	return starts && start.Type == command.TabletTransaction
}

// tabletTxOf returns the tablet transaction that a command runs in, pings or ends, or the null id.
func tabletTxOf(cmd command.Command) guid.GUID {
	if id := guid.GUID(command.Group[yt.TransactionOptions](cmd).TransactionID); master.IsTablet(id) {
		return id
	}
	return guid.GUID{}
}
