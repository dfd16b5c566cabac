package row

import (
	"bytes"
	"sync"

	"github.com/miniyt/miniyt/yt/yson"
)

// In a key, a [KindAny] value is its tag and then its tokens, so that lists compare item by item, a prefix first:
//
//	scalar, or key of a map    as any value of a key
//	list, map, attributes      its mark, its tokens, markClose; attributes are followed by their node
//	bytes that are no YSON     markMalformed, the bytes as a string
const (
	markClose = 0
	markList  = byte(KindAny) + 2 + iota
	markMap
	markAttrs
	markMalformed
)

// nestedCoder is the scratch memory for the keys of [KindAny] values.
type nestedCoder struct {
	in          *yson.Reader
	out         *yson.Writer
	left, right []byte
}

var nestedCoders = sync.Pool{New: func() any {
	return &nestedCoder{in: yson.NewReaderFromBytes(nil), out: yson.NewWriterFormat(nil, yson.FormatBinary)}
}}

func appendNested(dst []byte, v Value) []byte {
	c := nestedCoders.Get().(*nestedCoder)
	defer nestedCoders.Put(c)
	return c.appendTokens(dst, v)
}

func compareNested(a, b Value) int {
	if a.str == b.str {
		return 0
	}
	c := nestedCoders.Get().(*nestedCoder)
	defer nestedCoders.Put(c)
	c.left = c.appendTokens(c.left[:0], a)
	c.right = c.appendTokens(c.right[:0], b)
	return bytes.Compare(c.left, c.right)
}

func (c *nestedCoder) appendTokens(dst []byte, v Value) []byte {
	c.in.Reset(v.YSON())
	defer c.in.Reset(nil) // or the pool would keep the value's block in memory
	for start := len(dst); ; {
		switch event, err := c.in.Next(false); {
		case err != nil, event == yson.EventEOF && len(dst) == start:
			return appendAscending(append(dst[:start], markMalformed), String(v.str))
		case event == yson.EventEOF:
			return dst
		case event == yson.EventKey, event == yson.EventLiteral && c.in.Type() == yson.TypeString:
			dst = appendEscaped(append(dst, byte(KindString)+1), c.in.Bytes())
		case event == yson.EventLiteral:
			dst = appendAscending(dst, Literal(c.in))
		case event == yson.EventBeginList:
			dst = append(dst, markList)
		case event == yson.EventBeginMap:
			dst = append(dst, markMap)
		case event == yson.EventBeginAttrs:
			dst = append(dst, markAttrs)
		default:
			dst = append(dst, markClose)
		}
	}
}

// cutNested decodes the tokens of one value, whose bytes are inverted if flip is 0xff.
func cutNested(key string, flip byte) (v Value, rest string) {
	if key[0]^flip == markMalformed {
		v, rest = CutKeyValue(key[1:])
		return Any(v.str), rest
	}
	c := nestedCoders.Get().(*nestedCoder)
	defer nestedCoders.Put(c)
	defer c.out.Reset()
	rest = c.writeNode(key, flip)
	return Any(string(c.out.Buffer())), rest
}

func (c *nestedCoder) writeNode(key string, flip byte) (rest string) {
	switch key[0] ^ flip {
	case markList:
		c.out.BeginList()
		for rest = key[1:]; rest[0]^flip != markClose; {
			rest = c.writeNode(rest, flip)
		}
		c.out.EndList()
		return rest[1:]
	case markMap:
		c.out.BeginMap()
		rest = c.writePairs(key[1:], flip)
		c.out.EndMap()
		return rest
	case markAttrs:
		c.out.BeginAttrs()
		rest = c.writePairs(key[1:], flip)
		c.out.EndAttrs()
		return c.writeNode(rest, flip)
	default:
		scalar, rest := CutKeyValue(key)
		_ = scalar.MarshalYSON(c.out) // the tokens came from a reader, so they make a node
		return rest
	}
}

func (c *nestedCoder) writePairs(key string, flip byte) (rest string) {
	for key[0]^flip != markClose {
		name, after := CutKeyValue(key)
		c.out.MapKeyString(name.str)
		key = c.writeNode(after, flip)
	}
	return key[1:]
}

// Unwrapped returns the scalar that a [KindAny] value holds, or else v.
func Unwrapped(v Value) Value {
	if v.kind != KindAny || v.str == "" || v.str[0] == '[' {
		return v
	}
	r := yson.NewReaderFromBytes(v.YSON())
	if event, err := r.Next(false); err != nil || event != yson.EventLiteral {
		return v
	}
	return Literal(r)
}
