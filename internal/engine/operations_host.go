package engine

import (
	"context"
	"io"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/nodes"
	"github.com/miniyt/miniyt/internal/nodes/table"
	"github.com/miniyt/miniyt/ops/scheduler"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// operationHost implements [scheduler.Host].
type operationHost struct {
	*table.Service
	nodes.Clusters
	e *Engine
}

func (h operationHost) Local(user string, tx guid.GUID) scheduler.Cluster {
	return operationCluster{command.DriverFunc(h.e.dispatch), user, yt.TxID(tx)}
}

func (h operationHost) Remote(name, user string) (scheduler.Cluster, error) {
	driver, err := h.Clusters.Find(name)
	if user == "root" {
		user = "" // whoever the client that was registered acts as
	}
	return operationCluster{driver: driver, user: user}, err
}

func (h operationHost) Hold(ctx context.Context, paths []string) error {
	return h.e.Mischief().Gate(StageOperation, paths...).Wait(ctx)
}

func (h operationHost) Roll(n int) int { return h.e.Mischief().Roll(n) }

// operationCluster implements [scheduler.Cluster].
type operationCluster struct {
	driver command.Driver
	user   string
	tx     yt.TxID
}

func (c operationCluster) do(ctx context.Context, cmd command.Command) error {
	cmd.Request().User = c.user
	if c.tx != (yt.TxID{}) {
		command.SetGroup(cmd, &yt.TransactionOptions{TransactionID: c.tx})
	}
	return c.driver.Do(ctx, cmd)
}

func (c operationCluster) Attributes(ctx context.Context, path ypath.Path, names []string, target any) error {
	cmd := &command.Get{
		Reading: command.Reading{Path: command.PathOf(path.Attrs()), Filter: command.AttributeFilter{Keys: names}},
	}
	if err := c.do(ctx, cmd); err != nil {
		return err
	}
	return yson.Unmarshal(cmd.Result.Value, target)
}

func (c operationCluster) ReadTable(ctx context.Context, path ypath.Rich) (row.Stream, error) {
	cmd := &command.ReadTable{Path: command.PathOf(path)}
	err := c.do(ctx, cmd)
	return cmd.Result.Stream, err
}

func (c operationCluster) ReadFile(ctx context.Context, path ypath.Rich) (io.ReadCloser, error) {
	cmd := &command.ReadFile{Path: command.PathOf(path)}
	err := c.do(ctx, cmd)
	return cmd.Result.ReadCloser, err
}

func (c operationCluster) WriteFile(ctx context.Context, path ypath.Rich, content io.Reader) error {
	cmd := &command.WriteFile{Path: command.PathOf(path)}
	cmd.Bytes = content
	return c.do(ctx, cmd)
}
