package window

import (
	"cmp"
	"errors"
	"slices"
	"sort"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/spill"
)

// Store holds columns: in memory while the budget lasts, and then on disk. One goroutine uses it at a time.
type Store struct {
	pages  *spill.Account
	states *spill.Account // of the aggregates under way, which cannot move to disk
	file   *spill.File
	// err is the first failure. Columns give nulls after it, so it is enough to look now and then.
	err error
}

// NewStore returns an empty store.
func NewStore(space spill.Space) *Store {
	pages := space.Account("A window partition")
	return &Store{pages: pages, states: space.Account("A window aggregate"), file: pages.File()}
}

// Err returns the first error of a write or a read.
func (s *Store) Err() error { return s.err }

func (s *Store) fail(err error) { s.err = cmp.Or(s.err, err) }

// Close frees the memory and the file. It may be called again.
func (s *Store) Close() error { return errors.Join(s.pages.Close(), s.states.Close(), s.file.Close()) }

const (
	// freePages of each column are outside the budget, so that small partitions never spill.
	freePages = 2
	// loadedPages is how many pages of a column stay after they are read back: enough for the current
	// row and both ends of a frame.
	loadedPages = 4
)

// Column is a list of values that is quick to read near where it has been read.
type Column struct {
	store  *Store
	kind   row.Kind
	pages  []page
	loaded []int // the pages that were read back, the latest last

	hot     *row.Vector // the page last used
	hotSpan span
}

type page struct {
	span
	values *row.Vector // nil while it is only on disk
	extent spill.Extent
	onDisk bool
}

// Column returns an empty column.
func (s *Store) Column(kind row.Kind) *Column { return &Column{store: s, kind: kind} }

// Len returns the number of values.
func (c *Column) Len() int {
	if len(c.pages) == 0 {
		return 0
	}
	return c.pages[len(c.pages)-1].to
}

// Append copies the values of v, which has the column's kind, to a new page.
func (c *Column) Append(v *row.Vector) {
	p := page{span: span{c.Len(), c.Len() + v.Len()}}
	if len(c.pages) < freePages || c.store.pages.Grow(v.Size()) {
		p.values = &row.Vector{Kind: c.kind}
		p.values.AppendVector(v)
	} else {
		var cells []byte
		for i := range p.len() {
			cells = spill.AppendValue(cells, v.Value(i))
		}
		extent, err := c.store.file.Append(cells)
		c.store.fail(err)
		p.extent, p.onDisk = extent, true
	}
	c.pages = append(c.pages, p)
}

// Value returns value i.
func (c *Column) Value(i int) row.Value {
	if i < c.hotSpan.from || i >= c.hotSpan.to {
		c.turnTo(i)
	}
	return c.hot.Value(i - c.hotSpan.from)
}

// Slice returns a view of the values from position from up to position to, or else to the end of the page.
func (c *Column) Slice(from, to int) row.Vector {
	if from < c.hotSpan.from || from >= c.hotSpan.to {
		c.turnTo(from)
	}
	return c.hot.Slice(from-c.hotSpan.from, min(to, c.hotSpan.to)-c.hotSpan.from)
}

func (c *Column) turnTo(i int) {
	at := sort.Search(len(c.pages), func(p int) bool { return c.pages[p].to > i })
	p := &c.pages[at]
	if p.onDisk {
		c.loaded = append(slices.DeleteFunc(c.loaded, func(other int) bool { return other == at }), at)
		if len(c.loaded) > loadedPages {
			c.pages[c.loaded[0]].values = nil
			c.loaded = slices.Delete(c.loaded, 0, 1)
		}
	}
	if p.values == nil {
		p.values = c.read(p)
	}
	c.hot, c.hotSpan = p.values, p.span
}

func (c *Column) read(p *page) *row.Vector {
	values := new(row.Vector)
	values.Fill(c.kind, row.Value{}, p.len())
	if c.store.err != nil {
		return values
	}
	data, err := c.store.file.Read(p.extent)
	c.store.fail(err)
	cells := string(data)
	for i := 0; cells != ""; i++ {
		var v row.Value
		v, cells = spill.CutValue(cells)
		values.Set(i, v)
	}
	return values
}

// positions returns a column of the positions below n for which keep is true.
func (s *Store) positions(n int, keep func(i int) bool) *Column {
	c := s.Column(row.KindInt64)
	found := row.Vector{Kind: row.KindInt64}
	for i := range n {
		if keep(i) {
			found.Bits = append(found.Bits, uint64(i))
		}
		if len(found.Bits) == row.BatchRows || i == n-1 && len(found.Bits) > 0 {
			c.Append(&found)
			found.Bits = found.Bits[:0]
		}
	}
	return c
}
