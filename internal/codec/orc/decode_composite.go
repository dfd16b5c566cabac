package orc

import (
	"fmt"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
)

// itemBytes is what an item of a composite value takes besides its content.
const itemBytes = 32

// assembler builds lists, maps or structs of the entries of their parts.
type assembler struct {
	*column
	lengths *runs[uint64] // nil for a struct, which takes one entry of each part
	pending []uint64      // the lengths of the values whose items the parts owe
	items   []row.Value
	out     row.Vector
	weight  int // of out
}

func (c *column) compositeDecoder() decoder {
	a := &assembler{column: c}
	if c.kind != kindStruct {
		a.lengths = c.integers(lengthStream, unsigned)
	}
	return a.assemble
}

func (a *assembler) assemble(n int) (row.Vector, error) {
	if len(a.pending) == 0 {
		if err := a.announce(n); err != nil {
			return a.out, err
		}
	}
	a.out.Reset(row.KindAny)
	for a.weight = 0; len(a.pending) > 0 && a.weight < batchBytes; a.pending = a.pending[1:] {
		v, err := a.value(int(a.pending[0]))
		if err != nil {
			return a.out, err
		}
		a.out.Append(v)
	}
	return a.out, nil
}

// ones are the lengths of a batch of structs.
var ones = func() []uint64 {
	lengths := make([]uint64, row.BatchRows)
	row.Fill(lengths, 1)
	return lengths
}()

// announce tells the parts how many entries the next n values take.
func (a *assembler) announce(n int) (err error) {
	a.pending = ones[:n]
	if a.lengths != nil {
		if a.pending, err = a.lengths.read(n); err != nil {
			return err
		}
	}
	var total int64
	for _, length := range a.pending {
		if length > maxValue/itemBytes {
			return a.tooLong()
		}
		total += int64(length)
	}
	for _, part := range a.parts {
		part.owed += total
	}
	return nil
}

func (a *assembler) value(length int) (row.Value, error) {
	if a.kind == kindStruct {
		length = len(a.parts)
	}
	a.items = a.items[:0]
	before := a.weight
	for i := range length {
		item, err := a.item(i)
		if err != nil {
			return item, err
		}
		a.items = append(a.items, item)
		a.weight += itemBytes + int(item.Weight())
		if a.weight-before > maxValue {
			return item, a.tooLong()
		}
		if err := a.hold(a.weight); err != nil {
			return item, err
		}
	}
	return field.Join(a.items...), nil
}

func (a *assembler) item(i int) (row.Value, error) {
	switch a.kind {
	case kindStruct:
		return a.parts[i].next()
	case kindList:
		return a.parts[0].next()
	}
	key, err := a.parts[0].next()
	if err != nil {
		return key, err
	}
	if key.IsNull() {
		return key, fmt.Errorf("the map %.64q has a null key", a.Name)
	}
	value, err := a.parts[1].next()
	return field.Join(key, value), err
}
