// Package ahead reads the splits of a table or a query on several goroutines, and gives their rows in order.
package ahead

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/miniyt/miniyt/internal/base/parallel"
	"github.com/miniyt/miniyt/internal/data/row"
)

// A queue has gatherDepth places for the batches of one split that wait for the reader. A batch
// takes one more for each placeBytes of it, so the worker that has queued a very wide row waits
// until the reader has it.
const (
	gatherDepth = 8
	placeBytes  = 1 << 20
)

// filler takes up a place in a queue.
var filler = new(row.Batch)

// gather reads splits on several goroutines and gives their rows in order. Workers take the splits
// in order too, and stay a bounded number of them ahead, so the split that the reader waits for
// always has a worker.
type gather struct {
	Config
	splits []row.BatchStream
	queues []queue       // of the splits that the reader has not finished
	ahead  chan struct{} // holds a token for each split started and not yet read
	free   chan *row.Batch
	last   *row.Batch

	stop    context.Context // ends with the query too, so that a result that is never closed leaks nothing then
	cancel  context.CancelFunc
	workers sync.WaitGroup
	closing sync.Once
}

type queue struct {
	batches chan *row.Batch
	err     error // set before batches is closed
}

// Config says how to read ahead.
type Config struct {
	Workers int
	// Limit, if positive, is how many rows the reader will probably stop after.
	Limit int64
	// Interrupted, if set, is asked between batches whether to go on. Stop, if set, is called when the stream is
	// closed, to make splits that are at work give up.
	Interrupted func() error
	Stop        func()
}

// Read returns the rows of the splits in order. Closing the stream ends its goroutines, and closes the splits.
func Read(ctx context.Context, splits []row.BatchStream, c Config) row.BatchStream {
	g := &gather{
		Config: c, splits: splits, queues: make([]queue, len(splits)),
		ahead: make(chan struct{}, 2*c.Workers), free: make(chan *row.Batch, 2*c.Workers*gatherDepth),
	}
	g.stop, g.cancel = context.WithCancel(ctx)
	queues, next := g.queues, make(chan int, len(splits))
	for i := range queues {
		queues[i].batches = make(chan *row.Batch, gatherDepth)
		next <- i
	}
	close(next)
	for range min(c.Workers, len(splits)) {
		g.workers.Go(func() {
			for send(g.ahead, struct{}{}, g.stop.Done()) {
				i, ok := <-next
				if !ok {
					<-g.ahead
					return
				}
				queues[i].err = g.produce(splits[i], queues[i].batches)
				close(queues[i].batches)
			}
		})
	}
	return g
}

func send[T any](to chan<- T, value T, stop <-chan struct{}) bool {
	select {
	case to <- value:
		return true
	case <-stop:
		return false
	}
}

// produce copies a split to its queue.
func (g *gather) produce(split row.BatchStream, queue chan<- *row.Batch) (err error) {
	defer parallel.Recover(&err)
	narrow := &row.Narrower{BatchStream: split}
	for err == nil {
		var out *row.Batch
		select {
		case out = <-g.free:
			out.Len = 0
		default:
			out = new(row.Batch)
		}
		var size int64
		size, err = g.fill(out, narrow)
		if out.Len > 0 && !send(queue, out, g.stop.Done()) {
			return g.stop.Err()
		}
		for range min(size/placeBytes, gatherDepth) {
			if !send(queue, filler, g.stop.Done()) {
				return g.stop.Err()
			}
		}
	}
	if err == io.EOF {
		return split.Close()
	}
	return err
}

// fill joins small batches, as those of a selective filter would otherwise fill the queue and stall
// the worker. It returns the size of out.
func (g *gather) fill(out *row.Batch, split row.BatchStream) (size int64, _ error) {
	const fewRows = row.BatchRows / 16
	enough := int64(row.BatchRows)
	if g.Limit > 0 {
		enough = min(enough, g.Limit)
	}
	for int64(out.Len) < enough && size < placeBytes {
		b, err := split.Next()
		if err != nil {
			return size, err
		}
		size += b.Size()
		if b.Len < fewRows && size < placeBytes {
			out.AppendOwned(b)
		} else {
			out.AppendBatch(b)
		}
	}
	if g.Interrupted != nil {
		return size, g.Interrupted()
	}
	return size, nil
}

func (g *gather) Next() (*row.Batch, error) {
	g.recycle()
	for len(g.queues) > 0 {
		q := &g.queues[0]
		var b *row.Batch
		select {
		case b = <-q.batches:
		case <-g.stop.Done():
			return nil, g.stop.Err()
		}
		switch {
		case b == filler:
		case b != nil:
			g.last = b
			return b, nil
		case q.err != nil:
			return nil, q.err
		default:
			<-g.ahead
			g.queues = g.queues[1:]
		}
	}
	return nil, io.EOF
}

// recycle offers the workers the batch that the reader has done with, without its strings.
func (g *gather) recycle() {
	if g.last == nil {
		return
	}
	for c := range g.last.Cols {
		clear(g.last.Cols[c].Strs)
		clear(g.last.Cols[c].Values)
	}
	select {
	case g.free <- g.last:
	default:
	}
	g.last = nil
}

func (g *gather) Close() (err error) {
	g.closing.Do(func() {
		if g.Stop != nil {
			g.Stop()
		}
		g.cancel()
		g.workers.Wait()
		for _, split := range g.splits {
			err = errors.Join(err, split.Close())
		}
	})
	return err
}
