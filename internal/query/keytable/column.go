package keytable

import (
	"slices"

	"github.com/miniyt/miniyt/internal/base/recycle"
	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/row"
)

// column is a growing copy of values of a fixed kind, or of strings. It holds no pointer for a value,
// so the garbage collector passes over it. A string never moves, and outlives the column.
type column struct {
	nulls []bool   // empty, or as long as words
	words []uint64 // the bits of each value, or where its bytes lie: a page, an offset and a length
	pages [][]byte
	bytes int64 // in the pages
}

const (
	placeBits = 23 // of an offset, and of a length
	// wholePage is the most bytes of a page that strings share. As a length it stands for all of a page.
	wholePage = 1<<placeBits - 1
)

func (c *column) size() int64 { return int64(cap(c.nulls)+8*cap(c.words)) + c.bytes }

func (c *column) release() {
	recycle.Give(&c.nulls)
	recycle.Give(&c.words)
	*c = column{}
}

// add copies some rows of v.
func (c *column) add(v *row.Vector, rows []uint32) {
	from := len(c.words)
	c.words = recycle.Extend(c.words, len(rows))
	if marked := len(c.nulls); marked+len(v.Nulls) > 0 {
		c.nulls = recycle.Extend(c.nulls, len(c.words)-marked)
		clear(c.nulls[marked:])
	}
	if len(v.Nulls) > 0 {
		for i, at := range rows {
			c.nulls[from+i] = v.Nulls[at]
		}
	}
	words := c.words[from:][:len(rows)]
	if v.Kind.Fixed() {
		for i, at := range rows {
			words[i] = v.Bits[at]
		}
		return
	}
	for i, at := range rows {
		text := ""
		if !v.IsNull(int(at)) {
			text = v.Str(int(at))
		}
		words[i] = c.store(text)
	}
}

// store copies a string to the last page, and returns its word.
func (c *column) store(text string) uint64 {
	last := len(c.pages) - 1
	if last < 0 || len(c.pages[last])+len(text) > min(cap(c.pages[last]), wholePage) {
		const firstPage = 256
		page := recycle.Take[byte](max(len(text), min(firstPage+int(c.bytes/4), wholePage)))
		c.pages = append(c.pages, page[:0])
		c.bytes += int64(cap(page))
		last++
	}
	offset := len(c.pages[last])
	c.pages[last] = append(c.pages[last], text...)
	return uint64(last)<<(2*placeBits) | uint64(offset)<<placeBits | uint64(min(len(text), wholePage))
}

func (c *column) text(word uint64) string {
	page := c.pages[word>>(2*placeBits)][word>>placeBits&wholePage:]
	if length := word & wholePage; length < wholePage {
		page = page[:length]
	}
	return row.Freeze(page)
}

func (c *column) isNull(id uint32) bool { return len(c.nulls) > 0 && c.nulls[id] }

// truncate drops the values from n on.
func (c *column) truncate(n int) {
	c.words = c.words[:n]
	c.nulls = c.nulls[:min(n, len(c.nulls))]
}

// read fills out with the values from position from up to position to.
func (c *column) read(out *row.Vector, kind row.Kind, from, to int) {
	out.Resize(kind, to-from)
	if len(c.nulls) > 0 && slices.Contains(c.nulls[from:to], true) {
		out.Nulls = append(out.Nulls, c.nulls[from:to]...)
	}
	copy(out.Bits, c.words[from:to])
	for i := range out.Strs {
		out.Strs[i] = c.text(c.words[from+i])
	}
}

// comparer compares a column's values with those of a batch. Each of its loops makes loads that do not
// depend on one another, so that their cache misses overlap.
type comparer struct {
	texts   []string
	touched byte // keeps the loads that only fetch
}

// allSame reports whether each of some rows of v has the value that its number has in c.
func (p *comparer) allSame(c *column, v *row.Vector, ids, rows []uint32) bool {
	if len(c.nulls)+len(v.Nulls) > 0 {
		differs := false
		for _, at := range rows {
			differs = differs || c.isNull(ids[at]) != v.IsNull(int(at))
		}
		if differs {
			return false
		}
	}
	if !v.Kind.Fixed() {
		return p.allSameTexts(c, v, ids, rows)
	}
	words, bits, differs := c.words, v.Bits, uint64(0)
	if len(v.Nulls) == 0 {
		for _, at := range rows {
			differs |= words[ids[at]] ^ bits[at]
		}
		return differs == 0
	}
	for _, at := range rows {
		differs |= (words[ids[at]] ^ bits[at]) & -simd.Bit(!v.Nulls[at])
	}
	return differs == 0
}

func (p *comparer) allSameTexts(c *column, v *row.Vector, ids, rows []uint32) bool {
	p.texts = row.Sized(p.texts, len(rows))
	texts, touched := p.texts[:len(rows)], p.touched
	for i, at := range rows {
		texts[i] = c.text(c.words[ids[at]])
	}
	for _, text := range texts {
		if text != "" {
			touched += text[0] + text[len(text)-1]
		}
	}
	p.touched = touched
	for i, at := range rows {
		if texts[i] != v.Str(int(at)) && !v.IsNull(int(at)) {
			return false
		}
	}
	return true
}
