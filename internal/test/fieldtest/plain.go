package fieldtest

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"os"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// Mixed are the columns of SCHEMA in interop/lake/orc_data.py.
var Mixed = []field.Field{
	of("id", schema.TypeInt64), of("flag", schema.TypeBoolean),
	of("tiny", schema.TypeInt8), of("small", schema.TypeInt16), of("medium", schema.TypeInt32), of("big", schema.TypeInt64),
	of("single", schema.TypeFloat32), of("twice", schema.TypeFloat64), of("word", schema.TypeString), of("raw", schema.TypeBytes),
	decimalOf("price", 9, 2), decimalOf("huge", 38, 10), of("born", schema.TypeDate32), of("seen", schema.TypeTimestamp64),
	of("tags", field.List, of("element", schema.TypeString)),
	of("rates", field.Map, field.Field{Name: "key", Type: schema.TypeString}, decimalOf("value", 18, 4)),
	of("visit", field.Struct, of("seen", schema.TypeTimestamp64),
		of("stops", field.List, of("element", field.Struct, of("n", schema.TypeInt32), of("day", schema.TypeDate32)))),
}

func of(name string, t schema.Type, parts ...field.Field) field.Field {
	return field.Field{Name: name, Type: t, Nullable: true, Parts: parts}
}

func decimalOf(name string, precision, scale int) field.Field {
	return field.Field{Name: name, Type: field.Decimal, Nullable: true, Precision: precision, Scale: scale}
}

// Plain returns a value as the function plain of interop/lake/orc_data.py does, once its JSON is decoded.
func Plain(f *field.Field, v row.Value) any {
	switch {
	case v.IsNull():
		return nil
	case f.Composite():
		items, _ := f.Split(v)
		list := []any{}
		for i, item := range items {
			list = append(list, Plain(f.Part(i), item))
		}
		return list
	case f.Type == field.Decimal:
		return decimal.StoredText(v.Bytes(), f.Scale)
	case f.Type == schema.TypeBytes:
		return hex.EncodeToString([]byte(v.Bytes()))
	case f.Type == schema.TypeDate32:
		return f.Time(v.Int64()).Format(time.DateOnly)
	case f.Type == schema.TypeTimestamp64:
		return f.Time(v.Int64()).Format(time.DateTime + ".000000")
	case f.Type == schema.TypeBoolean:
		return v.Bits() != 0
	case v.Kind() == row.KindDouble:
		text := strconv.FormatFloat(v.Double(), 'f', -1, 64)
		if v.Double() == float64(int64(v.Double())) {
			text += ".0"
		}
		return json.Number(text)
	case v.Kind() == row.KindInt64:
		return json.Number(row.Text(v))
	}
	return v.Bytes()
}

// ExpectPlain fails the test unless a file has the rows in a file of JSON Lines, which are in [Plain] form.
func ExpectPlain(t testing.TB, file field.File, columns []field.Field, path string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := Read(t, file, columns)
	if want := bytes.Count(text, []byte("\n")); err != nil || len(rows) != want {
		t.Fatalf("read %d rows of %d: %v", len(rows), want, err)
	}
	lines := json.NewDecoder(bytes.NewReader(text))
	lines.UseNumber()
	for i, values := range rows {
		var want []any
		if err := lines.Decode(&want); err != nil {
			t.Fatal(err)
		}
		for j := range columns {
			if got := Plain(&columns[j], values[j]); !reflect.DeepEqual(got, want[j]) {
				t.Fatalf("row %d, column %s: got %v, want %v", i, columns[j].Name, got, want[j])
			}
		}
	}
}
