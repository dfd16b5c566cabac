package fn

import (
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/yt/yson"
)

// step is one token of a path inside a value: a key or a position, or the name of an attribute.
type step struct {
	key       string
	attribute bool
}

func parsePath(path string) (steps []step, err error) {
	for rest := path; rest != ""; {
		var s step
		var slash, ok bool
		rest, slash = strings.CutPrefix(rest, "/")
		rest, s.attribute = strings.CutPrefix(rest, "@")
		s.key, rest, ok = cutKey(rest)
		if !slash || !ok {
			return nil, errs.Generic("Malformed YPath %.100q: write it as /key/0/@attribute", path)
		}
		steps = append(steps, s)
	}
	return steps, nil
}

// cutKey unescapes the text before the next slash.
func cutKey(text string) (key, rest string, ok bool) {
	var out []byte
	for text != "" && text[0] != '/' {
		switch {
		case text[0] != '\\':
			out, text = append(out, text[0]), text[1:]
		case len(text) >= 4 && text[1] == 'x':
			var err error
			if out, err = hex.AppendDecode(out, []byte(text[2:4])); err != nil {
				return "", "", false
			}
			text = text[4:]
		case len(text) >= 2:
			out, text = append(out, text[1]), text[2:]
		default:
			return "", "", false
		}
	}
	return string(out), text, len(out) > 0
}

// descend moves r from the start of a node to the start of its child, if it has one.
func descend(r *yson.Reader, s step) bool {
	event, err := r.Next(!s.attribute)
	switch {
	case err != nil, s.attribute != (event == yson.EventBeginAttrs), event == yson.EventLiteral:
		return false
	case event == yson.EventBeginList:
		position, err := strconv.Atoi(s.key)
		return err == nil && position >= 0 && seek(r, r.NextListItem, func(i int) bool { return i == position })
	}
	return seek(r, r.NextKey, func(int) bool { return string(r.Bytes()) == s.key })
}

func seek(r *yson.Reader, next func() (bool, error), wanted func(position int) bool) bool {
	for i := 0; ; i++ {
		if more, err := next(); err != nil || !more {
			return false
		}
		if wanted(i) {
			return true
		}
		if r.Skip() != nil {
			return false
		}
	}
}

// navigator finds nodes inside values, reusing its buffers.
type navigator struct {
	reader  *yson.Reader
	decoder row.Decoder
}

func (n *navigator) find(v row.Value, steps []step) (row.Value, bool) {
	if len(steps) == 0 || v.Kind() != row.KindAny {
		return v, len(steps) == 0
	}
	n.reader.Reset(v.YSON())
	for _, s := range steps {
		if !descend(n.reader, s) {
			return row.Value{}, false
		}
	}
	found, err := n.decoder.Value(n.reader)
	return found, err == nil
}

// asType reads a found node as type t.
func asType(v row.Value, t expr.Type) (row.Value, bool) {
	if t == expr.Any {
		return v, true
	}
	v = Bare(v)
	return v, v.Kind() == t.Kind()
}

// getter makes get_int64 or its kin, which fail where the try_ forms give null.
func getter(t expr.Type, try bool) *expr.Function {
	name := "get_" + t.String()
	if try {
		name = "try_" + name
	}
	f := &expr.Function{Name: name, Params: []expr.Type{expr.Any, expr.String}, Result: t}
	f.New = func() expr.EvalFunc {
		current, n := LastOf(parsePath), navigator{reader: yson.NewReaderFromBytes(nil)}
		return func(args []row.Value) (row.Value, error) {
			steps, err := current(args[1].Bytes())
			if err != nil {
				return row.Value{}, err
			}
			node, found := n.find(args[0], steps)
			if v, fits := asType(node, t); found && fits {
				return v, nil
			}
			if try {
				return row.Value{}, nil
			}
			return row.Value{}, errs.Generic("Value of type %s is not found at YPath %.100q", t, args[1].Bytes())
		}
	}
	return f
}
