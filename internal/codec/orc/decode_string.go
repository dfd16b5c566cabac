package orc

import (
	"strings"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
)

// stringDecoder cuts the bytes of one stream by the lengths in another.
func (c *column) stringDecoder(data *stream, lengths *runs[uint64]) decoder {
	var pending []uint64
	var out row.Vector
	return func(n int) (_ row.Vector, err error) {
		if len(pending) == 0 {
			if pending, err = lengths.read(n); err != nil {
				return out, err
			}
		}
		count, total := 0, 0
		for ; count < len(pending) && total < batchBytes; count++ {
			if pending[count] > maxValue {
				return out, c.tooLong()
			}
			total += int(pending[count])
		}
		if err := c.hold(total); err != nil {
			return out, err
		}
		all, err := data.take(total)
		if err != nil {
			return out, err
		}
		text := string(all)
		out.Resize(row.KindString, count)
		for i, size := range pending[:count] {
			out.Strs[i], text = text[:size], text[size:]
		}
		pending = pending[count:]
		return out, c.finishStrings(out.Strs)
	}
}

// finishStrings drops the spaces that fill a CHAR, as Java's reader does, and checks the size of a UUID.
func (c *column) finishStrings(values []string) error {
	const uuidSize = 16
	switch {
	case c.kind == kindChar:
		for i, s := range values {
			values[i] = strings.TrimRight(s, " ")
		}
	case c.Type == field.UUID:
		for _, s := range values {
			if len(s) != uuidSize {
				return c.outOfRange()
			}
		}
	}
	return nil
}

func (c *column) dictionaryDecoder() decoder {
	in := c.integers(dataStream, unsigned)
	out := row.Vector{Kind: row.KindString}
	return func(n int) (_ row.Vector, err error) {
		if out.Dict == nil {
			if out.Dict, err = c.readDictionary(); err != nil {
				return out, err
			}
		}
		codes, err := in.read(n)
		if err != nil {
			return out, err
		}
		out.Codes = row.Sized(out.Codes, len(codes))
		narrow, size := out.Codes[:len(codes)], uint64(len(out.Dict.Strs))
		for i, code := range codes {
			if code >= size {
				return out, damaged("a value is not in its dictionary")
			}
			narrow[i] = uint32(code)
		}
		return out, nil
	}
}

func (c *column) readDictionary() (*row.Dictionary, error) {
	const stringHeader = 16
	r := c.stripe
	size := int(min(r.encodings[c.column].dictionarySize, maxHeld/stringHeader+1))
	decode := c.stringDecoder(r.stream(c.column, dictionaryStream), r.integers(c.column, lengthStream, unsigned))
	dictionary := new(row.Dictionary)
	var held, weight int
	if err := r.account.hold(&held, stringHeader*size); err != nil {
		return nil, err
	}
	for len(dictionary.Strs) < size {
		some, err := decode(min(size-len(dictionary.Strs), row.BatchRows))
		if err != nil {
			return nil, err
		}
		weight += int(some.Bytes())
		if err := r.account.hold(&held, stringHeader*size+weight); err != nil {
			return nil, err
		}
		dictionary.Strs = append(row.Roomy(dictionary.Strs, len(some.Strs)), some.Strs...)
	}
	return dictionary, nil
}
