package exec

import (
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/data/row"
)

// concat returns the splits as one stream, read on the caller's goroutine.
func concat(splits []row.BatchStream) row.BatchStream {
	if len(splits) == 1 {
		return splits[0]
	}
	return &chain{splits: splits}
}

func single(s row.BatchStream) []row.BatchStream { return []row.BatchStream{s} }

// chain reads streams one after another. When they run out it asks more, if set, for others, until
// that returns io.EOF.
type chain struct {
	splits []row.BatchStream
	more   func() ([]row.BatchStream, error)
}

func (c *chain) Next() (_ *row.Batch, err error) {
	for err == nil {
		if len(c.splits) == 0 {
			if c.more == nil {
				return nil, io.EOF
			}
			c.splits, err = c.more()
			continue
		}
		var b *row.Batch
		b, err = c.splits[0].Next()
		if err != io.EOF {
			return b, err
		}
		err, c.splits[0], c.splits = c.splits[0].Close(), nil, c.splits[1:]
	}
	return nil, err
}

func (c *chain) Close() error {
	splits := c.splits
	c.splits, c.more = nil, nil
	return closeAll(splits)
}

// lazily returns a stream that is opened on its first Next.
func lazily(open func() ([]row.BatchStream, error)) row.BatchStream {
	c := &chain{}
	c.more = func() ([]row.BatchStream, error) {
		c.more = nil
		return open()
	}
	return c
}

// holding returns splits that close the resources when the last of them is closed.
func holding(splits []row.BatchStream, resources ...io.Closer) []row.BatchStream {
	if len(splits) == 0 {
		splits = single(&chain{})
	}
	open := new(atomic.Int64)
	open.Store(int64(len(splits)))
	for i, s := range splits {
		splits[i] = &holder{BatchStream: s, open: open, resources: resources}
	}
	return splits
}

type holder struct {
	row.BatchStream
	open      *atomic.Int64
	resources []io.Closer
}

func (h *holder) Close() error {
	if h.open == nil {
		return nil
	}
	err := h.BatchStream.Close()
	if h.open.Add(-1) == 0 {
		err = errors.Join(err, closeAll(h.resources))
	}
	*h = holder{}
	return err
}

// slicer gives a batch of any length in pieces of the usual one.
type slicer struct {
	all  *row.Batch
	at   int
	view row.Batch
}

func (s *slicer) Next() (*row.Batch, error) {
	if s.all == nil || s.at == s.all.Len {
		return nil, io.EOF
	}
	from := s.at
	s.at = min(from+row.BatchRows, s.all.Len)
	s.view.View(s.all, from, s.at)
	return &s.view, nil
}

func (s *slicer) Close() error { return nil }

// withinBudget chains splits that each take a partition into memory, so that so few are read at once as leaves each
// room. A partition is about a thirtieth of data that did not fit.
func (e env) withinBudget(splits []row.BatchStream) []row.BatchStream {
	const budgetPerSplit = 64 << 20
	readers := int(max(1, min(int64(len(splits)), e.Budget.Limit()/budgetPerSplit)))
	var chained []row.BatchStream
	for run := range slices.Chunk(splits, (len(splits)+readers-1)/readers) {
		chained = append(chained, concat(run))
	}
	return chained
}
