package parquet

import (
	"bytes"
	"errors"
	"io"
	"unsafe"

	"github.com/parquet-go/parquet-go/format"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
)

var errShortColumn = damaged("a column has fewer rows than its row group")

// leaf reads one column chunk after another.
type leaf struct {
	*node
	kind  row.Kind
	pages *pages

	page
	at   int // in entries
	next int // in values

	dictionary row.Vector // of the chunk
	strings    *row.Dictionary
	whole      row.Vector // all the values of the page, in a nested column

	dense, spread row.Vector
	positions     []uint32
	nulls         []bool
}

func (l *leaf) open(f *File, chunk *columnChunk) (err error) {
	l.close()
	if chunk.FilePath != "" {
		return errors.New("the Parquet file keeps its columns in other files, which cannot be read")
	}
	l.pages, err = f.openPages(&chunk.MetaData)
	return err
}

func (l *leaf) close() {
	if l.pages != nil {
		l.pages.release()
	}
	l.pages, l.page, l.at, l.dictionary = nil, page{}, 0, row.Vector{}
}

// fill moves to a page that has entries left, or gives io.EOF.
func (l *leaf) fill() error {
	for l.at == l.size {
		h, stored, err := l.pages.next()
		if err != nil {
			return err
		}
		l.page, l.at, l.next, l.whole = page{}, 0, 0, row.Vector{}
		switch {
		case h.Type == format.DictionaryPage && h.DictionaryPageHeader.Valid:
			l.dictionary, err = l.pages.dictionaryPage(l.node, l.kind, h, stored)
			l.strings = &row.Dictionary{Strs: l.dictionary.Strs}
		case h.Type == format.DataPage && h.DataPageHeader.Valid:
			l.page, err = l.pages.pageV1(l.node, h, stored)
		case h.Type == format.DataPageV2 && h.DataPageHeaderV2.Valid:
			l.page, err = l.pages.pageV2(l.node, h, stored)
		case h.Type != format.IndexPage:
			err = damaged("a page of type %d lacks its header", h.Type)
		}
		if err != nil {
			l.page = page{}
			return err
		}
	}
	return nil
}

// need is fill where the row group has rows left.
func (l *leaf) need() error {
	if err := l.fill(); err != io.EOF {
		return err
	}
	return errShortColumn
}

// values returns the next n values of the page.
func (l *leaf) values(n int) (row.Vector, error) {
	from := l.next
	l.next += n
	if !l.coded {
		return l.decode(l.data, from, l.next, l.kind, &l.dense)
	}
	indexes := l.data.Int32()
	indexes = indexes[from:l.next:len(indexes)]
	codes := unsafe.Slice((*uint32)(unsafe.Pointer(unsafe.SliceData(indexes))), n)
	size := uint32(l.dictionary.Len())
	for _, code := range codes {
		if code >= size {
			return row.Vector{}, damaged("a value is not in its dictionary")
		}
	}
	if l.kind != row.KindString {
		l.dense.Gather(&l.dictionary, codes)
		return l.dense, nil
	}
	return row.Vector{Kind: l.kind, Codes: codes, Dict: l.strings}, nil
}

// vector returns the next n entries of the page of a top-level leaf.
func (l *leaf) vector(n int) (row.Vector, error) {
	present := n
	var defs []byte
	if l.def > 0 {
		defs = l.defs[l.at : l.at+n]
		present = bytes.Count(defs, []byte{l.def})
	}
	l.at += n
	if present == 0 {
		l.spread.Fill(l.kind, row.Value{}, n)
		return l.spread, nil
	}
	dense, err := l.values(present)
	if present == n || err != nil {
		return dense, err
	}
	// A null takes the place of a neighbour, so that one gather serves every kind.
	l.positions, l.nulls = row.Sized(l.positions, n), row.Sized(l.nulls, n)
	next, last := uint32(0), uint32(present-1)
	for i, def := range defs {
		l.positions[i], l.nulls[i] = min(next, last), def != 1
		next += uint32(def & 1)
	}
	l.spread.Gather(&dense, l.positions)
	out := l.spread
	out.Nulls = l.nulls
	return out, nil
}

// level returns the definition level of the next entry, which need has found.
func (l *leaf) level() byte {
	if l.def == 0 {
		return 0
	}
	return l.defs[l.at]
}

// take returns the next entry of a leaf of a nested column, which is a value.
func (l *leaf) take() (v row.Value, err error) {
	if l.next == l.count {
		return v, errShortPage
	}
	if l.next == 0 {
		if l.whole, err = l.values(l.count); err != nil {
			return v, err
		}
		l.next = 0
	}
	l.at, l.next = l.at+1, l.next+1
	return l.whole.Value(l.next - 1), nil
}

// assembler builds the values of a nested column. Its leaves go by their numbers in the file.
type assembler struct {
	leaves []*leaf
	offset int // the number of the first
}

func (a *assembler) value(n *node) (row.Value, error) {
	leaves := a.leaves[n.first-a.offset : n.end-a.offset]
	first := leaves[0]
	if err := first.need(); err != nil {
		return row.Value{}, err
	}
	switch level := first.level(); {
	case level < n.def:
		return row.Value{}, pass(leaves)
	case !n.Composite():
		return first.take()
	case n.Type != field.Struct && level == n.def:
		return field.Join(), pass(leaves)
	}
	items := make([]row.Value, 0, len(n.parts))
	for more := true; more; {
		item, err := a.value(n.parts[min(len(items), len(n.parts)-1)])
		if err != nil {
			return item, err
		}
		items = append(items, item)
		if n.Type == field.Struct {
			more = len(items) < len(n.parts)
		} else if err = first.fill(); err != nil && err != io.EOF {
			return item, err
		} else {
			more = err == nil && first.reps[first.at] == n.rep
		}
	}
	return field.Join(items...), nil
}

// pass steps over the entry that each leaf has for a null or an empty list above it.
func pass(leaves []*leaf) error {
	for _, l := range leaves {
		if err := l.need(); err != nil {
			return err
		}
		l.at++
	}
	return nil
}
