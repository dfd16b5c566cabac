package parallel

import (
	"sync"
	"sync/atomic"
)

// Steps are those of each job of [Ordered]. They are given the number of a worker, whose memory holds the job.
type Steps struct {
	// Take gets the next job, which may be empty, and reports whether more may follow. One runs at a time.
	Take func(worker int) (more bool, _ error)
	// Work runs beside the steps of other jobs.
	Work func(worker int) error
	// Finish runs for one job at a time, in the order in which they were taken.
	Finish func(worker int) error
}

// Ordered runs jobs on at most workers goroutines, of which the caller's is one. A single job needs no other.
// It returns the error or the panic of the first job that has one, and finishes none from that on.
func Ordered(workers int, steps Steps) error {
	line := &assemblyLine{Steps: steps, workers: workers, started: 1}
	line.turn.L = &line.finishing
	line.work(0)
	line.helpers.Wait()
	return line.err
}

type assemblyLine struct {
	Steps
	workers int
	helpers sync.WaitGroup
	failed  atomic.Bool

	taking         sync.Mutex // guards the next three
	started, taken int
	ended          bool

	finishing sync.Mutex // guards the rest
	turn      sync.Cond
	finished  int
	err       error
}

func (l *assemblyLine) work(worker int) {
	for {
		job, err := l.take(worker)
		if job < 0 {
			return
		}
		if err == nil {
			err = guarded(func() error { return l.Work(worker) })
		}
		l.finish(worker, job, err)
	}
}

// take returns the number of the job that the worker has got, or -1.
func (l *assemblyLine) take(worker int) (job int, err error) {
	l.taking.Lock()
	defer l.taking.Unlock()
	if l.ended || l.failed.Load() {
		return -1, nil
	}
	more := false
	err = guarded(func() (err error) {
		more, err = l.Take(worker)
		return err
	})
	l.ended = !more || err != nil
	if helper := l.started; !l.ended && helper < l.workers {
		l.started++
		l.helpers.Go(func() { l.work(helper) })
	}
	l.taken++
	return l.taken - 1, err
}

func (l *assemblyLine) finish(worker, job int, err error) {
	l.finishing.Lock()
	defer l.finishing.Unlock()
	for l.finished != job {
		l.turn.Wait()
	}
	if l.err == nil {
		l.err = err
	}
	if l.err == nil {
		l.err = guarded(func() error { return l.Finish(worker) })
	}
	l.failed.Store(l.err != nil)
	l.finished++
	l.turn.Broadcast()
}

func guarded(step func() error) (err error) {
	defer Recover(&err)
	return step()
}
