package engine

import (
	"context"
	"io"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/ops/scheduler"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// operationHost implements [scheduler.Host].
type operationHost struct{ e *Engine }

func (h operationHost) Select(s *tree.Session, path ypath.Rich, lease *blob.Lease) (*static.Selection, error) {
	r, err := h.e.selectTable(s, path, lease)
	if err == nil && r.runs != nil {
		copied := tableRead{runs: r.runs} // without the session, which the operation outlives
		r.Place = func(index int64) (tablet, within int64) {
			run := copied.runAt(index)
			return run.tablet, run.first + index - run.From
		}
	}
	return r.Selection, err
}

func (h operationHost) Target(s *tree.Session, path ypath.Rich) (*scheduler.Target, error) {
	t, err := resolveTable(s, path, tree.Write)
	if err != nil {
		return nil, err
	}
	if t.Dynamic {
		return dynamicTarget(t, path)
	}
	u, err := planTableUpload(s, path)
	if err != nil {
		return nil, err
	}
	commit := func(s *tree.Session, final static.Upload, chunks chunklist.List) error {
		return tableUpload{Upload: final, path: u.path, node: u.node}.attach(s, chunks)
	}
	return &scheduler.Target{Upload: u.Upload, Node: t.node, Old: t.Table, Commit: commit}, u.lock(s)
}

func dynamicTarget(t tableNode, path ypath.Rich) (*scheduler.Target, error) {
	insert, err := planBulkInsert(t, path)
	if err != nil {
		return nil, err
	}
	mode := tree.Exclusive
	if path.IsAppend() {
		mode = tree.Shared
	}
	return &scheduler.Target{
		Upload: static.Upload{Schema: insert.Schema, Strong: true, Append: path.IsAppend()}, Node: t.node, Old: t.Table, Load: insert.load,
		Commit: func(s *tree.Session, _ static.Upload, _ chunklist.List) error { return insert.commit(s) },
	}, t.session.Lock(t.node, tree.LockRequest{Mode: mode})
}

func (h operationHost) Storage(lease *blob.Lease) static.Storage { return h.e.tableStorage(lease) }

func (h operationHost) Local(user string, tx guid.GUID) scheduler.Cluster {
	return operationCluster{command.DriverFunc(h.e.dispatch), user, yt.TxID(tx)}
}

func (h operationHost) IsLocal(s *tree.Session, name string) bool {
	if _, registered := h.e.config.Clusters[name]; registered {
		return false
	}
	own, listed := clusterName(s), ""
	// An entry of //sys/clusters may be another name for this instance. One that cannot be read is not.
	entry, err := s.AsRoot().Get("//sys/clusters/"+ypath.Escape(name)+"/cluster_name", &yt.GetNodeOptions{})
	return name == own || err == nil && yson.Unmarshal(entry, &listed) == nil && listed == own
}

func (h operationHost) Remote(name, user string) (scheduler.Cluster, error) {
	driver, err := h.e.otherCluster(name)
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
	cmd := &command.Get{Reading: command.Reading{Path: command.PathOf(path.Attrs()), Filter: command.AttributeFilter{Keys: names}}}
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
