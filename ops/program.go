package ops

import (
	"iter"
	"maps"
	"reflect"
	"runtime"

	"github.com/miniyt/miniyt/ops/gojob"
)

// Program is what the jobs of an operation run: a shell command or a Go function. It is immutable.
type Program struct {
	options map[string]any
	fn      gojob.Func
}

// Shell runs a command with bash. It reads rows from its standard input and writes those of output k
// to descriptor 3k+1, in binary YSON unless the key "format" is set.
func Shell(command string) Program { return Program{}.Set("command", command) }

// Set returns the program with a key of its spec set, such as "format", "file_paths" or "job_time_limit".
func (p Program) Set(key string, value any) Program {
	options := map[string]any{}
	maps.Copy(options, p.options)
	options[key] = value
	return Program{options, p.fn}
}

// goProgram returns a program whose command names the user's function, for those who read the spec.
func goProgram(named any, fn gojob.Func) Program {
	p := Shell("<Go function " + runtime.FuncForPC(reflect.ValueOf(named).Pointer()).Name() + ">")
	p.fn = fn
	return p
}

type runner func(*gojob.Call) error

func (r runner) Run(call *gojob.Call) error { return r(call) }

// Mapper calls fn for each input row. Rows are structs with yson tags, or maps. emit writes to output
// 0; if the operation has a [Combiner], it keeps the row, so leave what that points to alone. An error
// or a panic fails the job.
func Mapper[In, Out any](fn func(job *Job, row In, emit func(Out)) error) Program {
	return goProgram(fn, runner(func(call *gojob.Call) error {
		job := newJob(call)
		defer job.cancel()
		emit, flush := emitter[Out](job), func() {}
		if combine, fits := call.Combiner.(fold[Out]); fits {
			table := newFoldTable(job, combine, emit)
			emit, flush = table.add, table.flush
		}
		for row := new(In); job.advance() && job.scan(row); {
			job.fail(fn(job, *row, emit))
		}
		flush()
		return job.err
	}))
}

// Reducer calls fn for each group of input rows with one key. The group is read as fn ranges over
// it, so it may be of any size; the rows that fn leaves are skipped. Otherwise it is like [Mapper].
func Reducer[In, Out any](fn func(job *Job, group iter.Seq[In], emit func(Out)) error) Program {
	return goProgram(fn, reducer(fn))
}

func reducer[In, Out any](fn func(*Job, iter.Seq[In], func(Out)) error) runner {
	return func(call *gojob.Call) error {
		job := newJob(call)
		defer job.cancel()
		// The job stands at a row that is still to be given if due is set.
		more, due, over := job.advance(), false, false
		next := func() bool {
			if !due && !over {
				more = job.advance()
				over = !more || job.entry.KeySwitch
			}
			due = false
			return !over
		}
		row, emit := new(In), emitter[Out](job)
		group := func(yield func(In) bool) {
			for next() && job.scan(row) && yield(*row) {
			}
		}
		for more && job.err == nil {
			due, over = true, false
			job.fail(fn(job, group, emit))
			for next() {
			}
		}
		return job.err
	}
}

// Combiner makes one row of two with the same key, which it must keep. It may be applied in any
// grouping. Given to [Spec.Combine] beside a [Mapper] that emits T, it runs inside the mapper's jobs,
// before rows are converted or sorted. It also serves as a reducer that emits one row for each key.
func Combiner[T any](fn func(a, b T) T) Program { return goProgram(fn, fold[T](fn)) }

// Task calls fn once in each job of a vanilla operation.
func Task(fn func(job *Job) error) Program {
	return goProgram(fn, runner(func(call *gojob.Call) error {
		job := newJob(call)
		defer job.cancel()
		job.fail(fn(job))
		return job.err
	}))
}
