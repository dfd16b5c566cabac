// Package extsort sorts more data than fits in memory, on all cores.
//
// A [Sorter] orders records, each a key and a payload of bytes, by key. It packs them into pages;
// when the budget refuses a page, it sorts what it holds into a run on disk, and in the end merges
// the runs. [Batches] and [Rows] put column batches and schemaless rows through it.
package extsort

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/spill"
	"github.com/miniyt/miniyt/tables/packed"
)

// Config is the setting of a sort.
type Config struct {
	spill.Space
	Workers int // 0 means one for each core
	// Together is how many values at the start of keys, which [AppendKey] has made, keep records in one cursor if they agree.
	Together int
}

// A page is a run of records: the key and then the payload, each after its length. A record starts
// within the first maxPage bytes of its page.
const (
	pageBits = 20
	maxPage  = 1 << pageBits
	minPage  = 32 << 10
	// recordOverhead is the two entries that sorting takes for a record.
	recordOverhead = 32
)

type page struct {
	data    string
	records int
	keys    variety
}

// Sorter sorts records by the bytes of their keys. No key may be a proper prefix of another.
// Records with equal keys keep the order in which one writer added them.
type Sorter struct {
	ctx      context.Context
	space    spill.Space
	workers  int
	together int
	pageSize int
	fanIn    int // the most runs to merge at once
	account  *spill.Account
	file     *spill.File

	mu      sync.Mutex // held while a run is written, which stops the writers from taking more memory
	pages   []page
	runs    []run
	widest  int64 // the largest page: that of a wide record holds nothing else
	writers []*Writer
}

// New returns an empty sorter, which the caller closes. Cancelling ctx stops it.
func New(ctx context.Context, c Config) *Sorter {
	s := &Sorter{ctx: ctx, space: c.Space, workers: c.Workers, together: c.Together, pageSize: maxPage, fanIn: maxFanIn}
	s.account = c.Account("Sorting")
	s.file = s.account.File()
	if s.workers <= 0 {
		s.workers = runtime.GOMAXPROCS(0)
	}
	if c.Budget != nil {
		s.pageSize = int(min(maxPage, max(minPage, c.Budget.Limit()/int64(32*s.workers))))
		s.fanIn = int(min(maxFanIn, max(minFanIn, c.Budget.Limit()/(4*runBlock))))
	}
	return s
}

// Close frees the sorter's memory and files, after which its cursors must not be read. It may be
// called again.
func (s *Sorter) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages, s.writers = nil, nil
	return errors.Join(s.account.Close(), s.file.Close())
}

// Writer adds records to a sorter. One goroutine uses it at a time; a sorter may have many.
type Writer struct {
	s       *Sorter
	data    []byte
	records int
	scratch []byte // for those who encode records
}

// Writer returns a new writer.
func (s *Sorter) Writer() *Writer {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := &Writer{s: s}
	s.writers = append(s.writers, w)
	return w
}

// Add copies a record into the sorter.
func (w *Writer) Add(key, payload []byte) error {
	const lengths = 20
	if size := len(key) + len(payload) + lengths; len(w.data)+size > w.s.pageSize {
		if err := w.flush(); err != nil {
			return err
		}
		w.data = make([]byte, 0, max(size, w.s.pageSize))
	}
	w.data = packed.AppendString(packed.AppendString(w.data, row.Freeze(key)), row.Freeze(payload))
	w.records++
	return nil
}

func (w *Writer) flush() error {
	if w.records == 0 {
		return nil
	}
	s, p, size := w.s, page{row.Freeze(w.data), w.records, varietyOf(row.Freeze(w.data))}, cap(w.data)+w.records*recordOverhead
	w.data, w.records = nil, 0
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages = append(s.pages, p)
	s.widest = max(s.widest, int64(len(p.data)))
	switch {
	case s.account.Grow(int64(size)):
		return s.ctx.Err()
	case !s.account.CanSpill():
		return s.account.Exceeded()
	default:
		return s.spillLocked()
	}
}

func (s *Sorter) spillLocked() error {
	if err := s.space.CheckRow(s.widest); err != nil {
		return err
	}
	if s.widest > maxPage && s.space.Budget != nil {
		// A merge holds a record of each run.
		s.fanIn = min(s.fanIn, int(max(minFanIn/2, s.space.Budget.Limit()/(2*s.widest))))
	}
	entries, err := s.sortPages()
	if err != nil {
		return err
	}
	r, err := s.writeRun(&pageCursor{pages: s.pages, entries: entries})
	s.runs, s.pages = append(s.runs, r), nil
	return errors.Join(err, s.account.Close())
}

// Record is a key and its payload. Both are immutable and may be kept.
type Record struct{ Key, Payload string }

// Cursor reads sorted records. One goroutine uses it at a time.
type Cursor interface {
	// Next appends some records to dst: none after the last.
	Next(dst []Record) ([]Record, error)
}

// splitRecords is the length of a split: short, so that a reader who takes the splits in order
// can have others prepare the next few without buffering much.
const splitRecords = 16 << 10

// Sort ends the input, which no writer may still be adding to. It returns cursors that, one after
// another, give all records in order, and that may be read concurrently.
func (s *Sorter) Sort() ([]Cursor, error) {
	for _, w := range s.writers {
		if err := w.flush(); err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.runs) > 0 {
		cursor, err := s.mergeLocked()
		return []Cursor{cursor}, err
	}
	entries, err := s.sortPages()
	var cursors []Cursor
	for len(entries) > 0 && err == nil {
		end := s.splitEnd(entries)
		cursors = append(cursors, &pageCursor{pages: s.pages, entries: entries[:end]})
		entries = entries[end:]
	}
	return cursors, err
}

// splitEnd returns how many of the sorted entries the next cursor takes.
func (s *Sorter) splitEnd(entries []entry) int {
	end := min(len(entries), splitRecords)
	if s.together == 0 {
		return end
	}
	prefix := keyPrefix(entries[end-1].key(s.pages), s.together)
	return end + sort.Search(len(entries)-end, func(i int) bool { return !strings.HasPrefix(entries[end+i].key(s.pages), prefix) })
}

// A cursor gives at once few enough records to stay in cache until they are decoded, and fewer if
// they are large.
const (
	cursorRecords = 512
	cursorBytes   = 128 << 10
)

type pageCursor struct {
	pages   []page
	entries []entry
	touched byte
}

func (c *pageCursor) Next(dst []Record) ([]Record, error) {
	entries := c.entries[:min(len(c.entries), cursorRecords)]
	from := len(dst)
	dst = slices.Grow(dst, len(entries))[:from+len(entries)]
	records := dst[from:]
	for i, e := range entries {
		records[i].Payload = e.record(c.pages)
	}
	// Nothing in this loop waits for the bytes it loads, so many cache misses overlap.
	var touched byte
	for i := range records {
		s := records[i].Payload
		touched += s[0] + s[min(len(s)-1, 63)]
	}
	c.touched = touched
	count := 0
	for size := 0; count < len(records) && size < cursorBytes; count++ {
		records[count], _ = cutRecord(records[count].Payload)
		size += len(records[count].Payload)
	}
	c.entries = c.entries[count:]
	return dst[:from+count], nil
}

func cutRecord(s string) (r Record, rest string) {
	r.Key, s = packed.CutString(s)
	r.Payload, rest = packed.CutString(s)
	return r, rest
}
