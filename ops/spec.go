package ops

import (
	"context"
	"maps"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/ops/gojob"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// Spec describes an operation. Its methods change it and return it. It can be started many times.
type Spec struct {
	typ     yt.OperationType
	options map[string]any
	funcs   gojob.Funcs
	outputs []ypath.YPath
	tasks   map[string]task
	tx      yt.TxID
}

type task struct {
	options map[string]any
	outputs []ypath.YPath
}

func newSpec(typ yt.OperationType) *Spec {
	return &Spec{typ: typ, options: map[string]any{}, funcs: gojob.Funcs{}, tasks: map[string]task{}}
}

// Map passes every input row to one job of a mapper.
func Map(mapper Program) *Spec { return newSpec(yt.OperationMap).program("mapper", mapper) }

// Reduce passes the rows of inputs that are sorted by some columns to a reducer, a key at a time.
func Reduce(reducer Program, by ...string) *Spec {
	return newSpec(yt.OperationReduce).program("reducer", reducer).Set("reduce_by", by)
}

// JoinReduce is [Reduce] over primary inputs and those marked foreign, joined by some columns.
func JoinReduce(reducer Program, by ...string) *Spec {
	return newSpec(yt.OperationJoinReduce).program("reducer", reducer).Set("join_by", by)
}

// MapReduce groups what a mapper emits by some columns, and passes the groups to a reducer. With the
// zero Program for a mapper, it groups the inputs.
func MapReduce(mapper, reducer Program, by ...string) *Spec {
	return newSpec(yt.OperationMapReduce).program("mapper", mapper).program("reducer", reducer).Set("reduce_by", by)
}

// Sort writes the rows of the inputs in the ascending order of some columns.
func Sort(by ...string) *Spec { return newSpec(yt.OperationSort).SortBy(by...) }

// MergeMode is the order that a merge keeps.
type MergeMode string

// The modes of a merge.
const (
	Unordered MergeMode = "unordered" // none
	Ordered   MergeMode = "ordered"   // the inputs one after another
	Sorted    MergeMode = "sorted"    // the key of the inputs, or the columns of [Spec.SortBy]
)

// Merge writes the rows of the inputs to one table.
func Merge(mode MergeMode) *Spec { return newSpec(yt.OperationMerge).Set("mode", mode) }

// Erase deletes the rows that the one range of a path selects, or all if it has none.
func Erase(table ypath.YPath) *Spec { return newSpec(yt.OperationErase).Set("table_path", table) }

// Vanilla runs the jobs of [Spec.Task], which have no input.
func Vanilla() *Spec { return newSpec(yt.OperationVanilla) }

// RemoteCopy copies the inputs from the cluster with this name. Its output must exist.
func RemoteCopy(cluster string) *Spec {
	return newSpec(yt.OperationRemoteCopy).Set("cluster_name", cluster)
}

// Set sets any key of the spec, such as "job_count", "ordered" or "secure_vault".
func (s *Spec) Set(key string, value any) *Spec {
	s.options[key] = value
	return s
}

// From sets the input tables.
func (s *Spec) From(tables ...ypath.YPath) *Spec { return s.Set("input_table_paths", tables) }

// To sets the output tables. The operation creates those that do not exist.
func (s *Spec) To(tables ...ypath.YPath) *Spec {
	s.outputs = tables
	return s
}

// SortBy sets the order of the rows within the groups of a reduce, or the key of a sort or merge.
func (s *Spec) SortBy(columns ...string) *Spec {
	if s.typ == yt.OperationMerge {
		return s.Set("merge_by", columns)
	}
	return s.Set("sort_by", columns)
}

// Combine gives a map_reduce a combiner, which shrinks parts of a group before the reducer gets it.
// It may run any number of times, or never.
func (s *Spec) Combine(combiner Program) *Spec { return s.program("reduce_combiner", combiner) }

// Task adds count jobs of a program to a vanilla operation. Outputs that do not exist are created.
func (s *Spec) Task(name string, count int, p Program, outputs ...ypath.YPath) *Spec {
	s.tasks[name] = task{p.Set("job_count", count).options, outputs}
	s.setFunc("/tasks/"+name, p)
	return s
}

// In makes the operation see the state of a transaction, and commit its outputs into it.
func (s *Spec) In(tx yt.Tx) *Spec {
	s.tx = tx.ID()
	return s
}

func (s *Spec) program(key string, p Program) *Spec {
	delete(s.options, key)
	if p.options != nil {
		s.options[key] = p.options
	}
	s.setFunc("/"+key, p)
	return s
}

func (s *Spec) setFunc(place string, p Program) {
	delete(s.funcs, place)
	if p.fn != nil {
		s.funcs[place] = p.fn
	}
}

// created marks output paths for the operation to create.
func created(paths []ypath.YPath) ([]ypath.Rich, error) {
	all := make([]ypath.Rich, len(paths))
	for i, path := range paths {
		rich, err := ypath.Normalize(path)
		if err != nil {
			return nil, err
		}
		attributes := map[string]any{"create": true}
		maps.Copy(attributes, rich.Attributes)
		all[i], all[i].Attributes = rich, attributes
	}
	return all, nil
}

func (s *Spec) wire() (map[string]any, error) {
	wire := maps.Clone(s.options)
	outputs, err := created(s.outputs)
	switch single := s.typ == yt.OperationSort || s.typ == yt.OperationMerge || s.typ == yt.OperationRemoteCopy; {
	case err != nil:
		return nil, err
	case len(outputs) > 1 && single, len(outputs) > 0 && (s.typ == yt.OperationErase || s.typ == yt.OperationVanilla):
		return nil, errs.Generic("A %s operation cannot take %d outputs", s.typ, len(outputs))
	case len(outputs) == 0:
	case s.typ == yt.OperationRemoteCopy:
		wire["output_table_path"] = s.outputs[0]
	case single:
		wire["output_table_path"] = outputs[0]
	default:
		wire["output_table_paths"] = outputs
	}
	tasks := map[string]any{}
	for name, t := range s.tasks {
		options := maps.Clone(t.options)
		if options["output_table_paths"], err = created(t.outputs); err != nil {
			return nil, err
		}
		tasks[name], wire["tasks"] = options, tasks
	}
	return wire, nil
}

// Start starts the operation. It goes on when ctx ends.
func (s *Spec) Start(ctx context.Context, c yt.LowLevelSchedulerClient) (*Operation, error) {
	wire, err := s.wire()
	if err != nil {
		return nil, err
	}
	var spec any = wire
	if len(s.funcs) > 0 {
		spec = gojob.Spec{Wire: wire, Funcs: maps.Clone(s.funcs)}
	}
	var options yt.StartOperationOptions
	if s.tx != (yt.TxID{}) {
		options.TransactionOptions = &yt.TransactionOptions{TransactionID: s.tx}
	}
	id, err := c.StartOperation(ctx, s.typ, spec, &options)
	if err != nil {
		return nil, err
	}
	return Attach(c, id), nil
}

// Run starts the operation and waits for it. If ctx ends first, it aborts the operation.
func (s *Spec) Run(ctx context.Context, c yt.LowLevelSchedulerClient) error {
	op, err := s.Start(ctx, c)
	if err != nil {
		return err
	}
	err = op.Wait(ctx)
	if err != nil && ctx.Err() != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
		defer cancel()
		_ = op.Abort(ctx) // it may have finished meanwhile, and the caller needs the first error
	}
	return err
}
