package scheduler

import (
	"maps"
	"math"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/ops/flow"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// remoteNode is what a remote copy asks of each input.
type remoteNode struct {
	Type           yt.NodeType              `yson:"type"`
	Schema         *schema.Schema           `yson:"schema"`
	SchemaMode     string                   `yson:"schema_mode"`
	UserAttributes map[string]yson.RawValue `yson:"user_attributes"`
}

// planRemoteCopy has a job fetch each input, through commands that any cluster has.
func (op *operation) planRemoteCopy() (p phase, err error) {
	s, out := op.spec, op.outputs[0]
	in := inference{mode: s.SchemaInference, inherit: len(s.Inputs) == 1 && len(s.Inputs[0].Ranges) <= 1}
	for i, given := range s.Inputs {
		cluster, path, err := op.remoteInput(i)
		if err != nil {
			return p, err
		}
		node, err := op.describeRemote(cluster, path.Path)
		if err != nil {
			return p, errs.Generic("Error reading %s on cluster %q: %w", given.Path, s.Cluster, err)
		}
		in.schemas, in.strong = append(in.schemas, node.Schema), append(in.strong, node.SchemaMode == "strong")
		t := &task{name: "remote_copy", jobType: "remote_copy", ports: []port{{table: out}}}
		t.work = func(env flow.Env, _ flow.Slice) (chunklist.List, error) {
			if node.Type == yt.NodeFile {
				return chunklist.List{}, op.fetchFile(env, cluster, path)
			}
			if chunks, linked, err := op.linkTable(i); linked || err != nil {
				return chunks, err
			}
			return op.fetchTable(env, cluster, path)
		}
		p.units = append(p.units, &unit{task: t, cookie: len(p.units)})
	}
	if out.Old == nil {
		return p, nil
	}
	return p, in.apply(out)
}

// remoteInput returns where an input is read. One in this instance is under a snapshot lock.
func (op *operation) remoteInput(i int) (Cluster, ypath.Rich, error) {
	if op.sources != nil {
		return op.config.Host.Local(op.user, op.sources[i].tx), op.sources[i].locked(), nil
	}
	cluster, err := op.config.Host.Remote(op.spec.Cluster, op.user)
	return cluster, op.spec.Inputs[i], err
}

// linkTable returns the chunks of an input in this instance, if the output can take them all as they are.
func (op *operation) linkTable(i int) (chunks chunklist.List, linked bool, err error) {
	if op.sources == nil {
		return chunks, false, nil
	}
	rows, err := op.selectRows(op.sources[i], SelectOptions{})
	if err != nil {
		return chunks, false, err
	}
	stretches := flow.Slice{rows}.TeleportInOrder(func(input flow.Part) bool { return takesChunks(op.outputs[0], input) })
	if len(stretches) != 1 || stretches[0].Rows != nil {
		return chunks, false, nil
	}
	return stretches[0].Chunks, true, nil
}

func (op *operation) describeRemote(cluster Cluster, path ypath.Path) (node remoteNode, err error) {
	s, out := op.spec, op.outputs[0]
	if err := cluster.Attributes(op.ctx, path, []string{"type", "schema", "schema_mode", "user_attributes"}, &node); err != nil {
		return node, err
	}
	if s.CopyAttributes {
		out.attributes = node.UserAttributes
		maps.DeleteFunc(out.attributes, func(name string, _ yson.RawValue) bool {
			return s.AttributeKeys != nil && !slices.Contains(s.AttributeKeys, name)
		})
	}
	switch {
	case string(node.Type) != out.Node.Type():
		return node, errs.Generic("Invalid type: the output is a %s, and the input a %s", out.Node.Type(), node.Type)
	case node.Type == yt.NodeFile && len(s.Inputs) > 1:
		return node, errs.Generic("Multiple input files are not supported")
	case node.Schema == nil:
		node.Schema = static.Weak().Schema
	}
	node.Schema, err = static.ValidateSchema(*node.Schema)
	return node, err
}

func (op *operation) fetchTable(env flow.Env, cluster Cluster, path ypath.Rich) (chunks chunklist.List, err error) {
	rows, err := cluster.ReadTable(env.Context, path)
	if err != nil {
		return chunks, err
	}
	defer rows.Close()
	env.Storage.Settings = op.outputs[0].Settings
	w, err := static.NewWriter(env.Storage, op.outputs[0].Schema, static.WidestLimits())
	if err != nil {
		return chunks, err
	}
	defer w.Close()
	if _, err := w.Copy(env.Context, rows, math.MaxInt64); err != nil {
		return chunks, err
	}
	return w.Finish()
}

func (op *operation) fetchFile(env flow.Env, cluster Cluster, path ypath.Rich) error {
	content, err := cluster.ReadFile(env.Context, path)
	if err != nil {
		return err
	}
	defer content.Close()
	out := op.outputs[0]
	return op.config.Host.Local(op.user, op.outputTx).WriteFile(env.Context, pathOf(out.Node.ID(), out.path), content)
}
