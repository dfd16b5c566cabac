package exec

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/base/parallel"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/spill"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// run is the state of one execution.
//
// Stages give back what they hold when their splits are closed. So that none needs to unwind on
// an error or a panic, they also leave it with the run, which closes everything once more.
type run struct {
	Options
	ctx context.Context
	// commons has the rows of those computed so far. Only the goroutine that opens the plan uses it.
	commons map[*plan.Common]*spill.Partitions
	// previous has the last round of each recursion that this run is a round of.
	previous map[*plan.Recursive]*spill.Partitions

	mu        sync.Mutex
	gathers   []io.Closer // own goroutines, and so are closed first
	resources []io.Closer
	inline    [2]io.Closer // spares a small query the allocation of resources
}

// own has the run close c in the end. Closing c twice must be harmless.
func (r *run) own(c io.Closer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.resources == nil {
		r.resources = r.inline[:0]
	}
	r.resources = append(r.resources, c)
}

func (r *run) close(root io.Closer) (err error) {
	if root != nil {
		err = root.Close()
	}
	// An outer gather was started after those it reads, and must stop before them.
	for {
		r.mu.Lock()
		gathers := r.gathers
		r.gathers = nil
		r.mu.Unlock()
		if len(gathers) == 0 {
			return errors.Join(err, closeAll(r.resources))
		}
		for i := len(gathers) - 1; i >= 0; i-- {
			err = errors.Join(err, gathers[i].Close())
		}
	}
}

func closeAll[C io.Closer](closers []C) (err error) {
	for _, c := range closers {
		err = errors.Join(err, c.Close())
	}
	return err
}

func (r *run) space() spill.Space { return spill.Space{Budget: r.Budget, Scratch: r.Scratch} }

// exprEnv gives each worker its share of the budget for one row, and at least room for a few of
// the longest strings.
func (r *run) exprEnv() expr.Env {
	env := expr.Env{Context: r.ctx, Params: r.Params}
	if r.Budget != nil {
		env.RowBytes = max(4*fn.MaxStringLength, r.Budget.Limit()/int64(r.Workers))
	}
	return env
}

func (r *run) account(name string) *spill.Account {
	a := r.space().Account(name)
	r.own(a)
	return a
}

// env is what a stage is opened with.
type env struct {
	*run
	scope *scope
	hints
}

// hints pass down from a stage towards the scans. A stage that does not know them to hold for its
// input drops them.
type hints struct {
	limit    int64 // if positive, the reader will probably stop after this many rows
	filtered bool  // a filter lies between that reader and here
	anyOrder bool  // the reader takes all splits to their end, and does not mind which gives which rows
	cutoff   *cutoff
	lookup   *lookup
	keys     []keyFilter
}

// plain returns e without hints.
func (e env) plain() env { return env{run: e.run, scope: e.scope} }

// forDrain returns e for an input that is given to [env.drain], and may lose the rows that these filters drop.
func (e env) forDrain(keys []keyFilter) env {
	e.hints = hints{anyOrder: true, keys: keys}
	return e
}

// scope is a part of a run that can be stopped alone, when its reader has had enough.
type scope struct {
	parent  *scope
	stopped atomic.Bool
}

var errStopped = errors.New("exec: the reader has stopped")

// interrupted returns an error if the work is no longer wanted.
func (e *env) interrupted() error {
	for s := e.scope; s != nil; s = s.parent {
		if s.stopped.Load() {
			return errStopped
		}
	}
	return e.ctx.Err()
}

// drain gives the rows of the splits to consume in narrow batches, on several workers, and closes the splits.
func (e env) drain(splits []row.BatchStream, consume func(worker int, b *row.Batch) error) error {
	var failed atomic.Bool
	return parallel.Each(e.Workers, len(splits), func(worker, i int) error {
		split := row.Narrower{BatchStream: splits[i]}
		for !failed.Load() {
			b, err := split.Next()
			if err == io.EOF {
				return splits[i].Close()
			}
			if err == nil {
				err = consume(worker, b)
			}
			if err == nil {
				err = e.interrupted()
			}
			if err != nil {
				failed.Store(true)
				return err
			}
		}
		return nil
	})
}

// rowLimit counts the rows of one or more streams against a limit. The zero value has none.
type rowLimit struct {
	limit int64
	code  yterrors.ErrorCode
	seen  atomic.Int64
}

// next reads src up to the limit. The error comes only when a row past it is asked for, so a
// reader that stops in time never sees one.
func (l *rowLimit) next(src row.BatchStream, view *row.Batch, truncate bool) (*row.Batch, error) {
	if l.limit == 0 {
		return src.Next()
	}
	if l.seen.Load() <= l.limit {
		b, err := src.Next()
		if err != nil {
			return nil, err
		}
		over := l.seen.Add(int64(b.Len)) - l.limit
		if over <= 0 {
			return b, nil
		}
		if over < int64(b.Len) {
			view.View(b, 0, b.Len-int(over))
			return view, nil
		}
	}
	if truncate {
		return nil, io.EOF
	}
	side := "input"
	if l.code == yterrors.CodeQueryOutputRowCountLimitExceeded {
		side = "output"
	}
	return nil, yterrors.Errorf(l.code,
		"Query terminated prematurely due to excessive %s; consider rewriting your query or changing %s limit", side, side).
		With(side+"_row_limit", l.limit)
}
