// Package tracker is the query tracker: it runs queries in the background, and keeps them and their results in the store.
// It knows no language. A [Runner] does the work of each query.
package tracker

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/parallel"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
)

const (
	// maxRunning queries run at once. The others wait, up to maxUnfinished in all.
	maxRunning    = 16
	maxUnfinished = 1000
	// patience is for how long start_query waits for the end. Some clients sleep for seconds between two polls.
	patience = 200 * time.Millisecond
)

// Runner does the work of a query, and hands its results to j. It returns when ctx ends.
type Runner func(ctx context.Context, j *Job) error

// Job is a query that is being run.
type Job struct {
	Engine     yt.QueryEngine
	Text, User string
	Settings   []byte // a map of YSON
	// Transaction, if the runner sets it, commits with the query's completion, and is aborted otherwise.
	Transaction guid.GUID
	// Rehearsal has it aborted either way.
	Rehearsal bool

	results []result
	bytes   int
}

// Tracker runs the queries of an instance. It is safe for concurrent use.
type Tracker struct {
	tree   *tree.Tree
	runner Runner
	turns  chan struct{} // holds a token for each running query
	wg     sync.WaitGroup

	mu   sync.Mutex // guards the fields below, and run.started
	runs map[guid.GUID]*run
	// unsettled has the queries that have failed, and that the store still calls pending.
	unsettled map[guid.GUID]ending
	closed    bool
}

// run is the goroutine of a query.
type run struct {
	cancel  context.CancelFunc
	done    chan struct{}
	started bool
}

// New returns a tracker that has no goroutine until a query starts.
func New(t *tree.Tree, runner Runner) *Tracker {
	return &Tracker{
		tree: t, runner: runner, turns: make(chan struct{}, maxRunning),
		runs: map[guid.GUID]*run{}, unsettled: map[guid.GUID]ending{},
	}
}

// Close stops every query, and waits for them. [Recover] fails them later.
func (t *Tracker) Close() {
	t.mu.Lock()
	t.closed = true
	for _, r := range t.runs {
		r.cancel()
	}
	t.mu.Unlock()
	t.wg.Wait()
}

// launch starts the goroutine of a query, which waits until it is told whether the query has been stored.
func (t *Tracker) launch(r record, stored <-chan bool) (*run, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil, errs.Closed()
	}
	if len(t.runs) >= maxUnfinished {
		return nil, errs.Generic("Too many queries have not finished: the limit is %d", maxUnfinished)
	}
	ctx, cancel := context.WithCancel(context.Background())
	current := &run{cancel: cancel, done: make(chan struct{})}
	t.runs[r.ID] = current
	t.wg.Go(func() {
		defer t.forget(r.ID, current)
		if <-stored {
			t.execute(ctx, r, current)
		}
	})
	return current, nil
}

func (t *Tracker) forget(id guid.GUID, r *run) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.runs, id)
	r.cancel()
	close(r.done)
}

// current returns a stored query with what only the tracker knows of it.
func (t *Tracker) current(r record) record {
	if r.State != yt.QueryStatePending {
		return r
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if end, failed := t.unsettled[r.ID]; failed {
		r.State, r.Error, r.Finished = yt.QueryStateFailed, failure(r.ID, end.cause), r.Started
	} else if own := t.runs[r.ID]; own == nil || own.started { // with no run, it has ended since r was read
		r.State = yt.QueryStateRunning
	}
	return r
}

func (t *Tracker) execute(ctx context.Context, r record, current *run) {
	select {
	case t.turns <- struct{}{}:
		defer func() { <-t.turns }()
	case <-ctx.Done():
		return
	}
	t.mu.Lock()
	current.started = true
	t.mu.Unlock()
	j := &Job{Engine: r.Engine, Text: r.Text, User: r.User, Settings: r.Settings}
	err := t.work(ctx, j)
	if err == nil {
		err = t.settle(r.ID, j, nil)
	}
	if err == nil {
		return
	}
	if ctx.Err() != nil {
		err = errInterrupted
	}
	j.results = nil
	if t.settle(r.ID, j, err) != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.unsettled[r.ID] = ending{j, err}
	}
}

// ending is the failure of a query.
type ending struct {
	job   *Job
	cause error
}

// resettle tries again to store the failures that the disk has refused, which also frees their locks.
func (t *Tracker) resettle() {
	t.mu.Lock()
	unsettled := maps.Clone(t.unsettled)
	t.mu.Unlock()
	for id, end := range unsettled {
		if t.settle(id, end.job, end.cause) != nil {
			return
		}
		t.mu.Lock()
		delete(t.unsettled, id)
		t.mu.Unlock()
	}
}

func (t *Tracker) work(ctx context.Context, j *Job) (err error) {
	defer parallel.Recover(&err)
	return t.runner(ctx, j)
}

// settle ends a query and its transaction in one commit. If the query was aborted meanwhile, it only does the latter.
func (t *Tracker) settle(id guid.GUID, j *Job, cause error) error {
	return t.tree.Write(tree.Request{}, func(s *tree.Session) error {
		r, _ := records.Get(s.Reader(), id)
		wanted := r.State == yt.QueryStatePending
		var err error
		switch {
		case j.Transaction.IsZero():
		case wanted && cause == nil && !j.Rehearsal:
			err = s.CommitTransaction(j.Transaction)
		case s.TransactionAlive(j.Transaction):
			err = s.AbortTransaction(j.Transaction)
		}
		switch {
		case err != nil || !wanted:
		case cause == nil:
			finish(s.Writer(), r, yt.QueryStateCompleted, nil, j.results)
		default:
			s.Writer().Frees() // so that a full disk does not keep its locks
			finish(s.Writer(), r, yt.QueryStateFailed, failure(id, cause), nil)
		}
		return err
	})
}

// await returns when a run has ended, or ctx has, or after a time.
func (r *run) await(ctx context.Context, most time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, most)
	defer cancel()
	select {
	case <-r.done:
	case <-ctx.Done():
	}
}

// stop cancels the run of a query, if it has one, and waits until that has freed its locks.
func (t *Tracker) stop(ctx context.Context, id guid.GUID) {
	t.mu.Lock()
	r := t.runs[id]
	t.mu.Unlock()
	if r != nil {
		r.cancel()
		r.await(ctx, time.Minute)
	}
}
