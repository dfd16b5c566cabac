package orc

import (
	"fmt"

	"github.com/miniyt/miniyt/internal/data/row"
)

// batchBytes is the weight at which a vector of strings or nested values ends early.
const batchBytes = 4 << 20

// decoder returns the next values of a column other than null: at least one, and at most n. If it
// gives fewer, it is next asked for the rest. They are valid until the next call.
type decoder func(n int) (row.Vector, error)

// column reads one of any depth in a stripe. It has an entry for each row, or for each item or value
// other than null of its parent.
type column struct {
	*node
	stripe  *stripeReader
	form    row.Kind // of its vectors
	present *booleans
	decode  decoder
	parts   []*column
	seekers []seeker // in the order of the row index
	index   []byte   // its entries that have not been passed
	held    int

	owed int64 // entries that are known to follow the window, and so can be decoded together

	// The window is the entries whose nulls have been read, and whose values have not.
	entries, values int
	nulls           []bool

	ready row.Vector // the entries before the window
	at    int        // in ready

	spread    row.Vector
	positions []uint32
}

func (r *stripeReader) openColumn(n *node, form row.Kind) (*column, error) {
	c := &column{node: n, stripe: r, form: form, present: r.nulls(n.column)}
	if c.present != nil {
		c.seekers = append(c.seekers, c.present)
	}
	if err := c.hold(0); err != nil {
		return nil, err
	}
	for _, part := range n.parts {
		opened, err := r.openColumn(part, part.Kind())
		if err != nil {
			return nil, err
		}
		c.parts = append(c.parts, opened)
	}
	var err error
	c.decode, err = c.newDecoder()
	return c, err
}

// hold accounts for the column's buffers, and for values of this weight.
func (c *column) hold(weight int) error {
	const entryBytes = 32
	return c.stripe.account.hold(&c.held, weight+entryBytes*(maxRun+c.entries))
}

// stream opens one of the column's, which the row index has positions for.
func (c *column) stream(kind uint64) *stream {
	s := c.stripe.stream(c.column, kind)
	c.seekers = append(c.seekers, s)
	return s
}

// integers is stream for runs of integers.
func (c *column) integers(kind uint64, s signedness) *runs[uint64] {
	r := c.stripe.integers(c.column, kind, s)
	c.seekers = append(c.seekers, r)
	return r
}

// fill makes some entries ready, and returns how many are.
func (c *column) fill() (int, error) {
	if left := c.ready.Len() - c.at; left > 0 {
		return left, nil
	}
	if c.entries == 0 {
		if err := c.startWindow(); err != nil {
			return 0, err
		}
	}
	c.at = 0
	if c.values == 0 {
		c.spread.Fill(c.form, row.Value{}, c.entries)
		c.ready, c.entries = c.spread, 0
		return c.ready.Len(), nil
	}
	dense, err := c.decode(c.values)
	if err != nil {
		c.ready = row.Vector{}
		return 0, err
	}
	c.ready = dense
	if c.values < c.entries {
		c.spreadOut(&dense)
	} else {
		c.nulls = nil
	}
	c.values -= dense.Len()
	c.entries -= c.ready.Len()
	return c.ready.Len(), nil
}

func (c *column) startWindow() (err error) {
	c.entries = int(min(c.owed, row.BatchRows))
	c.owed -= int64(c.entries)
	c.values = c.entries
	if c.present != nil {
		if c.nulls, err = c.present.read(c.entries); err != nil {
			return err
		}
		c.values -= countTrue(c.nulls)
	}
	return c.hold(0)
}

// spreadOut makes ready the entries that these values belong to, and the nulls among and after them.
func (c *column) spreadOut(dense *row.Vector) {
	c.positions = row.Sized(c.positions, len(c.nulls))
	positions, next, count := c.positions, uint32(0), uint32(dense.Len())
	for i, null := range row.BytesOf(c.nulls) {
		if next == count && null == 0 {
			positions = positions[:i]
			break
		}
		// A null takes the place of a neighbour, so that one gather serves every kind.
		positions[i] = min(next, count-1)
		next += uint32(1 - null)
	}
	c.spread.Gather(dense, positions)
	c.ready = c.spread
	c.ready.Nulls, c.nulls = c.nulls[:len(positions)], c.nulls[len(positions):]
	for i := range c.ready.Values {
		if c.ready.Nulls[i] {
			c.ready.Values[i] = row.Value{}
		}
	}
}

// take returns n of the entries that are ready.
func (c *column) take(n int) row.Vector {
	c.at += n
	return c.ready.Slice(c.at-n, c.at)
}

// next returns one entry.
func (c *column) next() (row.Value, error) {
	if _, err := c.fill(); err != nil {
		return row.Value{}, err
	}
	c.at++
	return c.ready.Value(c.at - 1), nil
}

func (c *column) outOfRange() error {
	return damaged("a value of column %.64q is out of the range of its type", c.Name)
}

func (c *column) tooLong() error {
	return fmt.Errorf("a value of column %.64q is over the limit of %d MiB", c.Name, maxValue>>20)
}
