package httpwire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func jsonFormat() (*format.Format, error) { return format.Parse(yson.RawValue("json")) }

// MarshalError returns e as one line of ASCII JSON, each byte of a string being one code point.
func MarshalError(e *yterrors.Error) string {
	text, err := marshalError(e)
	if err != nil { // an attribute that JSON cannot hold, such as a NaN
		text, err = marshalError(abridge(e, longestText, false))
	}
	if err != nil { // a tree too deep to read back
		text, _ = marshalError(codesOnly(e))
	}
	return text
}

func marshalError(e *yterrors.Error) (string, error) {
	node, err := yson.MarshalFormat(e, yson.FormatBinary)
	if err != nil {
		return "", err
	}
	f, err := jsonFormat()
	if err != nil {
		return "", err
	}
	var text bytes.Buffer
	err = f.WriteNode(&text, node)
	return HeaderJSON(text.Bytes()), err
}

// UnmarshalError is the inverse of [MarshalError]. It returns nil if text is not an error.
func UnmarshalError(text string) *yterrors.Error {
	var e yterrors.Error
	f, err := jsonFormat()
	if err != nil {
		return nil
	}
	node, err := f.ReadNode(strings.NewReader(text))
	if err == nil {
		err = yson.Unmarshal(node, &e)
	} else { // some proxies write plain UTF-8
		err = json.Unmarshal([]byte(text), &e)
	}
	if err != nil || e.Code == yterrors.CodeOK {
		return nil
	}
	return &e
}

const longestText = 1 << 14

// MarshalErrorWithin is [MarshalError] for a header or trailer, which clients refuse past some size.
// It gives up long texts, then attributes, then the shape of the tree, and keeps the codes.
func MarshalErrorWithin(e *yterrors.Error, size int) string {
	text := MarshalError(e)
	for longest := size / 2; len(text) > size && longest >= 64; longest /= 2 {
		text = MarshalError(abridge(e, longest, longest >= 256))
	}
	if len(text) > size {
		text = MarshalError(codesOnly(e))
	}
	return text
}

// abridge copies a tree with no text longer than longest.
func abridge(e *yterrors.Error, longest int, attributes bool) *yterrors.Error {
	short := &yterrors.Error{Code: e.Code, Message: cut(e.Message, longest), Attributes: map[string]any{}}
	for name, value := range e.Attributes {
		if s, ok := value.(string); ok && attributes {
			short.Attributes[name] = cut(s, longest)
		} else if node, err := yson.Marshal(value); attributes && err == nil && len(node) <= longest {
			short.Attributes[name] = value
		}
	}
	for _, inner := range e.InnerErrors {
		if inner != nil {
			short.InnerErrors = append(short.InnerErrors, abridge(inner, longest, attributes))
		}
	}
	return short
}

// codesOnly flattens a tree to one inner error for each distinct code.
func codesOnly(e *yterrors.Error) *yterrors.Error {
	const mostCodes, longest = 12, 24
	flat := &yterrors.Error{Code: e.Code, Message: cut(e.Message, longest)}
	for queue := []*yterrors.Error{e}; len(queue) > 0 && len(flat.InnerErrors) < mostCodes; queue = queue[1:] {
		next := queue[0]
		if next == nil {
			continue
		}
		queue = append(queue, next.InnerErrors...)
		sameCode := func(x *yterrors.Error) bool { return x.Code == next.Code }
		if !sameCode(e) && !slices.ContainsFunc(flat.InnerErrors, sameCode) {
			flat.InnerErrors = append(flat.InnerErrors, &yterrors.Error{Code: next.Code, Message: cut(next.Message, longest)})
		}
	}
	return flat
}

func cut(s string, longest int) string {
	if len(s) <= longest {
		return s
	}
	return strings.ToValidUTF8(s[:longest], "") + "..."
}

// HeaderMessage returns the start of a message, escaped for the header [ResponseMessage].
func HeaderMessage(message string) string {
	var out []byte
	for _, b := range []byte(cut(message, 150)) {
		if b < ' ' || b >= 0x7f {
			out = fmt.Appendf(out, `\x%02X`, b)
		} else {
			out = append(out, b)
		}
	}
	return string(out)
}
