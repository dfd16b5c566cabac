package iceberg

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/hivetext"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

func isSet(value json.RawMessage) bool { return value != nil && string(value) != "null" }

// valueOfJSON reads a value of type t, spelt as in metadata, as one of f, whose parts have their ids.
func valueOfJSON(f *field.Field, t *dataType, data json.RawMessage) (row.Value, error) {
	switch {
	case !isSet(data):
		return row.Value{}, nil
	case f.Composite():
		return compositeOfJSON(f, t, data)
	}
	var text string
	if json.Unmarshal(data, &text) != nil {
		text = string(data) // a number or a boolean
	}
	binary := t.name == "binary" || strings.HasPrefix(t.name, "fixed") || t.name == "uuid" && f.Type == schema.TypeBytes
	if binary {
		decoded, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
		convert, mismatch := field.Convert(&field.Field{Type: schema.TypeBytes}, f)
		if err = cmp.Or(err, mismatch); err != nil {
			return row.Value{}, err
		}
		return convert.Apply(row.String(string(decoded)))
	}
	if f.Type == schema.TypeBytes && t.name == "string" {
		return row.String(text), nil
	}
	if f.Type == schema.TypeInt64 && t.name == "time" {
		at, err := time.Parse(time.DateTime, "1970-01-01 "+text)
		return row.Int64(at.UnixMicro()), err
	}
	v, ok := hivetext.Parse(f, text)
	if !ok || t.nested != nil {
		return v, fmt.Errorf("%.64s is not a value of type %v", data, f)
	}
	return v, nil
}

func compositeOfJSON(f *field.Field, t *dataType, data json.RawMessage) (row.Value, error) {
	var items []row.Value
	var failure error
	parts := t.parts()
	read := func(part *field.Field, data json.RawMessage) row.Value {
		if data == nil {
			return part.Default
		}
		known := withID(parts, part.ID)
		v, err := valueOfJSON(part, &known.Type, data)
		failure = cmp.Or(failure, err)
		return v
	}
	switch f.Type {
	case field.Struct:
		var byID map[string]json.RawMessage
		failure = json.Unmarshal(data, &byID)
		for i := range f.Parts {
			items = append(items, read(&f.Parts[i], byID[strconv.Itoa(f.Parts[i].ID)]))
		}
	case field.List:
		var elements []json.RawMessage
		failure = json.Unmarshal(data, &elements)
		for _, element := range elements {
			items = append(items, read(f.Item(), element))
		}
	default:
		var pairs struct{ Keys, Values []json.RawMessage }
		failure = json.Unmarshal(data, &pairs)
		if len(pairs.Keys) != len(pairs.Values) {
			return row.Value{}, errors.New("it has not as many values as keys")
		}
		for i, key := range pairs.Keys {
			items = append(items, field.Join(read(&f.Parts[0], key), read(&f.Parts[1], pairs.Values[i])))
		}
	}
	return field.Join(items...), failure
}
