package engine

import (
	"github.com/miniyt/miniyt/internal/nodes"
	"github.com/miniyt/miniyt/internal/nodes/table"
	"github.com/miniyt/miniyt/ops/scheduler"
)

// parts is all that the hooks of nodes can reach through their session.
type parts interface {
	nodes.Host
	table.Host
	Scheduler() *scheduler.Scheduler
}

// treeHost implements parts. It makes each on first use.
type treeHost struct{ e *Engine }

func (h treeHost) Clusters() nodes.Clusters        { return h.e.config.Clusters }
func (h treeHost) Tables() *table.Service          { return h.e.tables() }
func (h treeHost) Scheduler() *scheduler.Scheduler { return h.e.scheduler() }

var tableService service[*table.Service]

func init() {
	tableService = newService(func(e *Engine) *table.Service {
		return table.NewService(table.Config{
			Store:           e.store,
			Tree:            e.tree(),
			Budget:          e.budget,
			OnDisk:          e.config.Disk.Dir != "",
			FlushBytes:      e.config.FlushBytes,
			Clusters:        e.config.Clusters,
			HoldMount:       e.holdAt(StageMount),
			HoldReplication: e.holdAt(StageReplication),
		})
	})
}

func (e *Engine) tables() *table.Service { return tableService.of(e) }

func (e *Engine) holdAt(stage Stage) table.Hold {
	return func(path string) func(work func()) {
		if gate := e.Mischief().Gate(stage, path); gate != nil {
			return gate.Then
		}
		return nil
	}
}
