package ops

import (
	"context"
	"io"
	"reflect"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/ops/flow"
	"github.com/miniyt/miniyt/ops/gojob"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
)

// Job is one run of a Go function over a part of the input. It serves the goroutine that is given
// it, until the function returns.
type Job struct {
	call   *gojob.Call
	ctx    context.Context
	done   <-chan struct{}
	cancel context.CancelFunc
	err    error // the first one, which ends the job

	entry    *flow.Entry
	scanners []rowcodec.Scanner // by input
	inputs   []*rowcodec.Codec  // by input, each made when first needed
	outputs  []*rowcodec.Codec  // of Emit, likewise
	emitted  any
	record   row.Record
	cells    row.Row
}

func newJob(call *gojob.Call) *Job {
	j := &Job{call: call, entry: new(flow.Entry), scanners: make([]rowcodec.Scanner, len(call.In.Schemas))}
	j.inputs, j.outputs = make([]*rowcodec.Codec, len(j.scanners)), make([]*rowcodec.Codec, len(call.Out))
	j.ctx, j.cancel = context.WithCancel(call.Context)
	j.done = j.ctx.Done()
	for i, s := range call.In.Schemas {
		j.scanners[i].Reset(s)
	}
	return j
}

// Context ends when the job is aborted, runs out of time or has emitted a bad row. A goroutine cannot
// be killed, so a function that blocks or loops must watch it: abort and Close wait for it to return.
func (j *Job) Context() context.Context { return j.ctx }

// ID returns the id of this run.
func (j *Job) ID() yt.JobID { return j.call.Job }

// OperationID returns the id of the job's operation.
func (j *Job) OperationID() yt.OperationID { return j.call.Operation }

// Cookie numbers the job within its task, from 0. A restart keeps it.
func (j *Job) Cookie() int { return j.call.Cookie }

// TableIndex returns which input the latest row comes from. For the reducer of a map_reduce
// that is the intermediate stream.
func (j *Job) TableIndex() int { return j.entry.Table }

// RowIndex returns the index of the latest row in its input table.
func (j *Job) RowIndex() int64 { return j.entry.Index }

// Secret returns an entry of the operation's secure vault, or nil.
func (j *Job) Secret(name string) any { return j.call.Vault[name] }

// Stderr returns the writer of what get_job_stderr answers. It is safe for concurrent use.
func (j *Job) Stderr() io.Writer { return j.call.Stderr }

// Emit writes a row of any type to any output. A row that the output refuses fails the job.
func (j *Job) Emit(output int, row any) {
	if output < 0 || output >= len(j.outputs) {
		j.write(output, nil, nil)
		return
	}
	if j.outputs[output] == nil {
		j.outputs[output] = rowcodec.NewCodec(reflect.TypeFor[any](), j.call.OutSchemas[output])
	}
	var err error
	j.emitted = row
	j.cells, err = j.outputs[output].Append(j.cells[:0], &j.emitted)
	j.write(output, j.cells, err)
}

func emitter[T any](j *Job) func(T) {
	encode := encoder[T](j)
	return func(v T) {
		cells, err := encode(v)
		j.write(0, cells, err)
	}
}

// encoder returns a function that makes rows for output 0. Its cells are valid until its next call.
func encoder[T any](j *Job) func(T) (row.Row, error) {
	var s *schema.Schema
	if len(j.call.OutSchemas) > 0 {
		s = j.call.OutSchemas[0]
	}
	codec, value := rowcodec.NewCodec(reflect.TypeFor[T](), s), new(T)
	var cells row.Row
	return func(v T) (_ row.Row, err error) {
		*value = v
		cells, err = codec.Append(cells[:0], value)
		return cells, err
	}
}

func (j *Job) write(output int, cells row.Row, err error) {
	switch {
	case j.err != nil:
		return
	case output < 0 || output >= len(j.call.Out):
		err = errs.Generic("Invalid table index %d: the job has %d outputs", output, len(j.call.Out))
	case err == nil:
		err = j.call.Out[output].WriteRow(cells)
	}
	if err != nil {
		j.fail(errs.Generic("Error writing to output table %d: %w", output, err))
	}
}

func (j *Job) fail(err error) {
	if err != nil && j.err == nil {
		j.err = err
		j.cancel()
	}
}

// scan stores the current input row in what target points to, which is always of one type.
func (j *Job) scan(target any) bool {
	table := j.entry.Table
	if j.inputs[table] == nil {
		j.inputs[table] = rowcodec.NewCodec(reflect.TypeOf(target).Elem(), j.call.In.Schemas[table])
	}
	j.record.Row = j.entry.Row
	if err := j.inputs[table].ScanRecord(&j.scanners[table], &j.record, target); err != nil {
		j.fail(errs.Generic("Error reading row %d of input table %d: %w", j.entry.Index, j.entry.Table, err))
	}
	return j.err == nil
}

// advance moves to the next input row, and reports whether there is one and the job is well.
func (j *Job) advance() bool {
	if j.err != nil {
		return false
	}
	entry, err := j.call.In.Next()
	if err == nil {
		select {
		case <-j.done:
			err = j.ctx.Err()
		default:
			j.entry = entry
			return true
		}
	}
	if err != io.EOF {
		j.fail(err)
	}
	return false
}
