package orc

import "github.com/miniyt/miniyt/internal/data/scan"

// The fields of an entry of the row index.
const (
	entryPositions = 1
	entryStats     = 2
)

// maxPositions is more than any column has in an entry.
const maxPositions = 32

// rowIndex goes forward through the row index of some columns of a stripe.
type rowIndex struct {
	columns []*column // of every depth
	group   int64     // of the first entries that the columns have left
}

// openIndex reads the index of these columns and their parts.
func (r *stripeReader) openIndex(columns []*column) (*rowIndex, error) {
	x := new(rowIndex)
	x.add(columns)
	for _, c := range x.columns {
		var err error
		if c.index, err = r.stream(c.column, indexStream).peek(maxHeld); err != nil {
			return nil, err
		}
	}
	return x, nil
}

func (x *rowIndex) add(columns []*column) {
	for _, c := range columns {
		x.columns = append(x.columns, c)
		x.add(c.parts)
	}
}

// moveTo passes the entries before those of a group.
func (x *rowIndex) moveTo(group int64) {
	for _, c := range x.columns {
		var p parser
		for at := x.group; at < group && len(c.index) > 0; at++ {
			p.next(&c.index)
		}
	}
	x.group = group
}

// entry returns the column's current one, which is empty if the index lacks it.
func (c *column) entry() []byte {
	var p parser
	rest := c.index
	_, v := p.next(&rest)
	return v.bytes
}

// groupStats returns the statistics of a top-level column in the current group, which has so many rows.
func (c *column) groupStats(rows int64) scan.Stats {
	var p parser
	stats, _ := p.find(c.entry(), entryStats)
	return c.stripe.file.statsOf(c.node, stats.bytes, rows)
}

// seek moves every column to the start of the current group. It moves none, and reports false, unless the
// index has just the positions that each needs.
func (x *rowIndex) seek() (bool, error) {
	all := make([][]uint64, len(x.columns))
	for i, c := range x.columns {
		var p parser
		for number, v := range p.fields(c.entry()) {
			if number == entryPositions {
				all[i] = p.appendNumbers(all[i], v, maxPositions)
			}
		}
		needed := 0
		for _, s := range c.seekers {
			needed += s.positions()
		}
		if p.failed || len(all[i]) != needed {
			return false, nil
		}
	}
	for i, c := range x.columns {
		positions := all[i]
		for _, s := range c.seekers {
			if err := s.seek(positions[:s.positions()]); err != nil {
				return false, err
			}
			positions = positions[s.positions():]
		}
	}
	return true, nil
}
