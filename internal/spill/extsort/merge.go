package extsort

import (
	"slices"

	"github.com/miniyt/miniyt/internal/base/minheap"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/spill"
	"github.com/miniyt/miniyt/tables/packed"
)

const (
	runBlock = 64 << 10
	minFanIn = 8
	maxFanIn = 256
)

// run is sorted records on disk, in blocks of the form of a page.
type run []spill.Extent

func (s *Sorter) writeRun(c Cursor) (r run, err error) {
	var (
		block   []byte
		records []Record
	)
	flush := func() error {
		extent, err := s.file.Append(block)
		r, block = append(r, extent), block[:0]
		return err
	}
	for err == nil {
		records, err = c.Next(records[:0])
		if len(records) == 0 {
			break
		}
		for i := 0; i < len(records) && err == nil; i++ {
			block = packed.AppendString(packed.AppendString(block, records[i].Key), records[i].Payload)
			if len(block) >= runBlock {
				err = flush()
			}
		}
		if err == nil {
			err = s.ctx.Err()
		}
	}
	if err == nil && len(block) > 0 {
		err = flush()
	}
	return r, err
}

// mergeLocked returns a cursor over all the input, after as many passes as the fan-in demands.
func (s *Sorter) mergeLocked() (Cursor, error) {
	if len(s.pages) > 0 {
		if err := s.spillLocked(); err != nil {
			return nil, err
		}
	}
	for len(s.runs) > s.fanIn {
		var longer []run
		for runs := range slices.Chunk(s.runs, s.fanIn) {
			m, err := s.merge(runs)
			if err != nil {
				return nil, err
			}
			r, err := s.writeRun(m)
			if err != nil {
				return nil, err
			}
			longer = append(longer, r)
		}
		s.runs = longer
	}
	return s.merge(s.runs)
}

// runReader is a position in a run. Its entry has the run's number for an address, so that ties go
// to the earlier run.
type runReader struct {
	entry   entry
	current Record
	block   string
	rest    run
}

// merger is a heap of the runs that have records left.
type merger struct {
	file *spill.File
	heap []*runReader
}

func (s *Sorter) merge(runs []run) (*merger, error) {
	m := &merger{file: s.file}
	for i, r := range runs {
		reader := &runReader{entry: entry{tail: uint64(i)}, rest: r}
		if err := m.advance(reader); err != nil {
			return nil, err
		}
		m.heap = append(m.heap, reader)
	}
	minheap.Order(m.heap, (*runReader).before)
	return m, nil
}

func (m *merger) advance(r *runReader) (err error) {
	if r.block == "" {
		var block []byte
		if block, err = m.file.Read(r.rest[0]); err != nil {
			return err
		}
		r.block = row.Freeze(block)
		r.rest = r.rest[1:]
	}
	r.current, r.block = cutRecord(r.block)
	r.entry = newEntry(r.current.Key, r.entry.tail&addressMask)
	return nil
}

func (r *runReader) before(other *runReader) bool {
	switch a, b := r.entry, other.entry; {
	case a.head != b.head:
		return a.head < b.head
	case len(r.current.Key) <= entryKeyBytes || r.current.Key == other.current.Key:
		return a.tail < b.tail
	default:
		return r.current.Key < other.current.Key
	}
}

func (m *merger) Next(dst []Record) ([]Record, error) {
	for count, size := 0, 0; count < cursorRecords && size < cursorBytes && len(m.heap) > 0; count++ {
		r := m.heap[0]
		dst = append(dst, r.current)
		size += len(r.current.Key) + len(r.current.Payload)
		if r.block == "" && len(r.rest) == 0 {
			m.heap = minheap.Pop(m.heap, (*runReader).before)
			continue
		}
		if err := m.advance(r); err != nil {
			return nil, err
		}
		minheap.Fix(m.heap, (*runReader).before)
	}
	return dst, nil
}
