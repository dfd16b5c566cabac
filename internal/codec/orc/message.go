package orc

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// parser reads Protocol Buffers. It keeps no more of a message than its caller does, so a footer
// cannot grow many times over in memory.
type parser struct{ failed bool }

// value is that of a field of a message: a number or bytes.
type value struct {
	number uint64
	bytes  []byte // not nil if the field has a length
}

// fields yields the fields of a message by their numbers. A malformed one ends them, and sets failed.
func (p *parser) fields(message []byte) iter.Seq2[protowire.Number, value] {
	return func(yield func(protowire.Number, value) bool) {
		for len(message) > 0 {
			if number, v := p.next(&message); p.failed || !yield(number, v) {
				return
			}
		}
	}
}

// next takes the first field off a message.
func (p *parser) next(message *[]byte) (_ protowire.Number, v value) {
	number, wire, size := protowire.ConsumeTag(*message)
	rest := (*message)[max(size, 0):]
	switch {
	case size < 0:
	case wire == protowire.VarintType:
		v.number, size = protowire.ConsumeVarint(rest)
	case wire == protowire.Fixed64Type:
		v.number, size = protowire.ConsumeFixed64(rest)
	case wire == protowire.BytesType:
		v.bytes, size = protowire.ConsumeBytes(rest)
	default:
		size = protowire.ConsumeFieldValue(number, wire, rest)
	}
	if size < 0 {
		p.failed, *message = true, nil
		return 0, value{}
	}
	*message = rest[size:]
	return number, v
}

// find returns the last field of a number, as Protocol Buffers would.
func (p *parser) find(message []byte, wanted protowire.Number) (last value, found bool) {
	for number, v := range p.fields(message) {
		if number == wanted {
			last, found = v, true
		}
	}
	return last, found
}

// appendNumbers adds those of a repeated field, packed or not, and fails if that makes more than limit.
func (p *parser) appendNumbers(list []uint64, v value, limit int) []uint64 {
	if v.bytes == nil {
		list = append(list, v.number)
	}
	for rest := v.bytes; len(rest) > 0 && len(list) <= limit; {
		n, size := protowire.ConsumeVarint(rest)
		if size < 0 {
			p.failed = true
			break
		}
		list, rest = append(list, n), rest[size:]
	}
	p.failed = p.failed || len(list) > limit
	return list
}

// message is one that is being written.
type message []byte

func (m message) number(field protowire.Number, n uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), n)
}

func (m message) fixed(field protowire.Number, n uint64) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), n)
}

func (m message) bytes(field protowire.Number, data []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), data)
}
