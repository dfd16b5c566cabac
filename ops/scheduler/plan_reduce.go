package scheduler

import (
	"maps"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/ops/flow"
	"github.com/miniyt/miniyt/ops/spec"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// checkSorted refuses an input whose key, as its path selects it, does not start with these columns.
func (op *operation) checkSorted(p flow.Part, by []schema.SortColumn) error {
	path, key := op.sources[p.Input].path.Path, p.Schema().SortColumns()
	switch {
	case p.Table.Schema.KeyCount() == 0:
		return errs.Generic("Input table %s is not sorted", path)
	case spec.HasPrefix(key, by):
		return nil
	case len(key) < min(len(by), p.Table.Schema.KeyCount()):
		return errs.Generic("Column filter for input table %s doesn't include key column %q", path, by[len(key)].Name)
	}
	return yterrors.Errorf(yterrors.CodeIncompatibleKeyColumns,
		"Input table %s is sorted by columns %v that are not compatible with the requested columns %v", path, key, by)
}

func (op *operation) planReduce() (p phase, err error) {
	s := op.spec
	var primary, foreign flow.Slice
	for _, input := range op.inputs {
		if input.Foreign {
			foreign, err = append(foreign, input), op.checkSorted(input, s.JoinBy)
		} else {
			primary, err = append(primary, input), op.checkSorted(input, s.SortBy)
		}
		if err != nil {
			return p, err
		}
	}
	t, err := op.userTask("sorted_reduce", s.Reducer, s.IO, ports(s.IO, op.outputs...))
	if err != nil {
		return p, err
	}
	if s.Type == yt.OperationJoinReduce {
		t.name, t.jobType = "join_reduce", "join_reduce"
	}
	t.feed.SortBy, t.feed.GroupBy, t.feed.FirstPrimary = s.SortBy, s.ReduceBy, primary[0].Input
	if len(s.JoinBy) > 0 {
		t.feed.GroupBy = s.JoinBy
	}
	direct, err := op.teleportOutput()
	if err != nil {
		return p, err
	}
	stretches, err := primary.TeleportByKey(op.config.Cache, s.ReduceBy, true, func(input flow.Part) bool {
		return direct != nil && s.IO.Sample == nil && ptr.Value(op.sources[input.Input].path.Teleport) && takesChunks(direct, input)
	})
	if err != nil {
		return p, err
	}
	cut, err := op.reduceCutter(primary, foreign)
	if err != nil {
		return p, err
	}
	return op.planStretches(t, stretches, direct, cut)
}

// teleportOutput returns the output of a reduce that takes teleported chunks, or nil.
func (op *operation) teleportOutput() (direct *output, err error) {
	for _, out := range op.outputs {
		if !ptr.Value(out.path.Teleport) {
			continue
		}
		if direct != nil {
			return nil, errs.Generic("Too many teleport output tables: maximum allowed 1")
		}
		direct = out
	}
	if direct != nil && len(op.spec.PivotKeys) > 0 {
		return nil, errs.Generic("Chunk teleportation is not supported when pivot keys are specified")
	}
	return direct, nil
}

// takesChunks reports whether an output can hold the chunks of an input as they are.
func takesChunks(out *output, input flow.Part) bool {
	return !out.Old.Dynamic && typecheck.CheckCompatible(*input.Schema(), *out.Schema, false) == nil
}

// cutter makes the slices of jobs out of a stretch.
type cutter func(flow.Slice) ([]flow.Slice, error)

func (op *operation) reduceCutter(primary, foreign flow.Slice) (cutter, error) {
	s, cache := op.spec, op.config.Cache
	pivots, err := flow.ParsePivots(primary[0].Schema(), s.PivotKeys)
	weight := primary.Weight() / op.jobsOver(primary)
	return func(rows flow.Slice) (all []flow.Slice, err error) {
		if len(pivots) > 0 {
			all, err = rows.ByPivots(cache, pivots)
		} else {
			all, err = rows.ByKey(op.ctx, len(s.ReduceBy), weight)
		}
		for i := 0; i < len(all) && err == nil; i++ {
			all[i], err = all[i].Join(cache, foreign, s.JoinBy)
		}
		return all, err
	}, err
}

func (op *operation) planStretches(t *task, stretches []flow.Stretch, direct *output, cut cutter) (p phase, err error) {
	for _, stretch := range stretches {
		if stretch.Rows == nil {
			p.units = append(p.units, teleported(direct, stretch.Chunks))
			continue
		}
		all, err := cut(stretch.Rows)
		if err != nil {
			return p, err
		}
		units, err := op.addUnits(t, all...)
		p.units = append(p.units, units...)
		if err != nil {
			return p, err
		}
	}
	return p, nil
}

// mapReduce plans the three phases of a map_reduce: map, combine and reduce.
type mapReduce struct {
	*operation
	shuffle           *flow.Shuffle
	combiner, reducer *task
	partitions        map[int]flow.Slice // sorted runs, in the order of the map jobs
}

func (op *operation) planMapReduce() (p phase, err error) {
	s, m := op.spec, &mapReduce{operation: op, partitions: map[int]flow.Slice{}}
	mapper := &task{name: "partition", jobType: "partition", schemas: op.schemas}
	if s.Mapper != nil {
		if mapper, err = op.userTask("partition_map", s.Mapper, s.MapIO, nil); err != nil {
			return p, err
		}
	}
	mapper.feed.Query, mapper.feed.Sample = s.InputQuery, s.MapIO.Sample
	if err := m.planShuffle(&mapper.feed); err != nil {
		return p, err
	}
	mapper.ports = append([]port{{Destination: m.shuffle}}, ports(s.MapIO, op.outputs[:s.MapperOutputs]...)...)
	if m.reducer, err = m.shuffledTask("partition_reduce", s.Reducer, s.IO, ports(s.IO, op.outputs[s.MapperOutputs:]...)); err != nil {
		return p, err
	}
	if s.Combiner != nil {
		io := s.SortIO
		io.Control.KeySwitch = io.Control.KeySwitch || s.IO.Control.KeySwitch
		run := flow.Table{Rows: m.shuffle.Rows, Limits: io.Writer, Intermediate: true}
		if m.combiner, err = m.shuffledTask("reduce_combiner", s.Combiner, io, []port{{Destination: run}}); err != nil {
			return p, err
		}
	}
	p.units, err = op.addUnits(mapper, op.cutInOrder(op.inputs, op.jobsOver(op.inputs))...)
	p.next = func() (phase, error) { return m.combine(p.units) }
	return p, err
}

// planShuffle settles the intermediate schema: the mapper's declared one, or with no mapper that of
// the inputs if they agree, or none.
func (m *mapReduce) planShuffle(feed *flow.Feed) error {
	schemas, err := feed.Schemas(m.schemas)
	if err != nil {
		return err
	}
	s, rows := m.spec, *static.Weak().Schema
	if s.Mapper != nil && s.Mapper.StreamSchema != nil {
		rows = stripped(s.Mapper.StreamSchema)
	} else if common, agree := commonSchema(schemas); agree && s.Mapper == nil {
		rows = common
	}
	m.shuffle = &flow.Shuffle{ReduceBy: len(s.ReduceBy), Limits: s.MapIO.Writer}
	if m.shuffle.Rows, err = static.ValidateSchema(rows.WithKey(s.SortBy...)); err != nil {
		return err
	}
	m.shuffle.Count = int(m.jobCount(m.inputs.Weight(), s.PartitionCount, 0))
	m.shuffle.Pivots, err = flow.ParsePivots(m.shuffle.Rows, s.PivotKeys)
	return err
}

func (m *mapReduce) shuffledTask(jobType string, user *spec.UserJob, io spec.IO, to []port) (*task, error) {
	t, err := m.userTask(jobType, user, io, to)
	t.shuffled, t.schemas = true, []*schema.Schema{m.shuffle.Rows}
	t.feed.SortBy, t.feed.GroupBy = m.spec.SortBy, m.spec.ReduceBy
	t.feed.Control = flow.Control{KeySwitch: io.Control.KeySwitch, EndOfStream: io.Control.EndOfStream}
	return t, err
}

// combine gathers the partitions, and runs the combiner over each run of those that are large.
func (m *mapReduce) combine(mapped []*unit) (p phase, err error) {
	for _, u := range mapped {
		all := m.tableOf(m.shuffle.Rows, u.written[0].Chunks)
		for _, partition := range u.written[0].Partitions {
			m.partitions[partition.Index] = append(m.partitions[partition.Index], all.With(static.Span{Span: partition.Rows}))
		}
	}
	replaced := map[*unit]*flow.Part{}
	for _, runs := range m.ordered() {
		if m.combiner == nil || !m.spec.ForceCombiners && runs.Weight() <= m.spec.DataWeightPerSortJob {
			continue
		}
		for i := range runs {
			units, err := m.addUnits(m.combiner, flow.Slice{runs[i]})
			if err != nil {
				return p, err
			}
			p.units, replaced[units[0]] = append(p.units, units[0]), &runs[i]
		}
	}
	p.next = func() (reduce phase, err error) {
		for u, run := range replaced {
			*run = m.tableOf(m.shuffle.Rows, u.written[0].Chunks)
		}
		reduce.units, err = m.addUnits(m.reducer, slices.DeleteFunc(m.ordered(), func(s flow.Slice) bool { return s.Rows() == 0 })...)
		return reduce, err
	}
	return p, nil
}

func (m *mapReduce) ordered() (all []flow.Slice) {
	for _, index := range slices.Sorted(maps.Keys(m.partitions)) {
		all = append(all, m.partitions[index])
	}
	return all
}
