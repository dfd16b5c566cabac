package client

import (
	"context"
	"sync"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/rowcodec"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

var sources = sync.Pool{New: func() any { return new(rowcodec.Slice[any]) }}

// send runs a command whose input is rows. A driver has finished with the input when it returns.
func (c *Calls) send(ctx context.Context, cmd command.Command, rows []any) error {
	source, request := sources.Get().(*rowcodec.Slice[any]), cmd.Request()
	source.Reset(rows)
	request.Rows = source
	err := c.do(ctx, cmd)
	request.Rows = nil
	source.Reset(nil)
	sources.Put(source)
	return err
}

// The commands of the two hottest calls are reused, since nothing keeps a command after its call. Fresh
// memory for one costs a tenth of the call.
var (
	inserts = sync.Pool{New: func() any { return new(command.InsertRows) }}
	lookups = sync.Pool{New: func() any { return new(command.LookupRows) }}
)

// samePath returns old if it is path, which saves boxing it again.
func samePath(old command.Path, path ypath.Path) command.Path {
	if given, ok := old.Given.(ypath.Path); ok && given == path {
		return old
	}
	return command.PathOf(path)
}

// InsertRows implements [yt.TabletClient].
func (c *Calls) InsertRows(ctx context.Context, path ypath.Path, rows []any, options *yt.InsertRowsOptions) error {
	cmd := inserts.Get().(*command.InsertRows)
	*cmd = command.InsertRows{Path: samePath(cmd.Path, path), InsertRowsOptions: orZero(options)}
	defer inserts.Put(cmd)
	return c.send(ctx, cmd, rows)
}

// DeleteRows implements [yt.TabletClient].
func (c *Calls) DeleteRows(ctx context.Context, path ypath.Path, keys []any, options *yt.DeleteRowsOptions) error {
	return c.send(ctx, &command.DeleteRows{Path: command.PathOf(path), DeleteRowsOptions: orZero(options)}, keys)
}

// LockRows implements [yt.TabletClient].
func (c *Calls) LockRows(ctx context.Context, path ypath.Path, locks []string, lockType yt.LockType, keys []any, options *yt.LockRowsOptions) error {
	return c.send(ctx, &command.LockRows{Path: command.PathOf(path), Locks: &locks, LockType: lockType, LockRowsOptions: orZero(options)}, keys)
}

// LookupRows implements [yt.TabletClient].
func (c *Calls) LookupRows(ctx context.Context, path ypath.Path, keys []any, options *yt.LookupRowsOptions) (yt.TableReader, error) {
	cmd := lookups.Get().(*command.LookupRows)
	*cmd = command.LookupRows{Path: samePath(cmd.Path, path), LookupRowsOptions: orZero(options)}
	defer lookups.Put(cmd)
	if err := c.send(ctx, cmd, keys); err != nil {
		return nil, err
	}
	return newReader(cmd.Result), nil
}

// TrimRows implements [yt.MountClient].
func (c *Calls) TrimRows(ctx context.Context, path ypath.Path, tablet int, count int64, _ *yt.TrimRowsOptions) error {
	return c.do(ctx, &command.TrimRows{Path: command.PathOf(path), TabletIndex: &tablet, TrimmedRowCount: &count})
}

// AlterTableReplica implements [yt.MountClient].
func (c *Calls) AlterTableReplica(ctx context.Context, id yt.NodeID, options *yt.AlterTableReplicaOptions) error {
	return c.do(ctx, &command.AlterTableReplica{ReplicaID: &id, AlterTableReplicaOptions: orZero(options)})
}

// GetInSyncReplicas implements [yt.MountClient].
func (c *Calls) GetInSyncReplicas(ctx context.Context, path ypath.Path, ts yt.Timestamp, keys []any, options *yt.GetInSyncReplicasOptions) ([]yt.NodeID, error) {
	cmd := &command.GetInSyncReplicas{Path: command.PathOf(path), Timestamp: &ts, GetInSyncReplicasOptions: orZero(options)}
	err := c.send(ctx, cmd, keys)
	return cmd.Result, err
}
