package avro

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/avro/ocf"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/test/fieldtest"
	"github.com/miniyt/miniyt/yt/schema"
)

func written(t *testing.T, columns []field.Field, rows ...[]row.Value) []byte {
	t.Helper()
	var out memory
	fieldtest.Write(t, NewWriter(&out, columns), nil, rows)
	return out.Bytes()
}

func read(t *testing.T, data []byte, columns []field.Field) ([][]row.Value, error) {
	in, err := NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	return fieldtest.Read(t, field.Sequential(in), columns)
}

func TestRandomRowsComeBack(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		columns := append(fieldtest.Columns(r, 6, 3), field.Field{Name: "at", Type: schema.TypeTimestamp64})
		rows := fieldtest.Rows(r, columns, 30)
		rows[0][len(columns)-1] = row.Int64(-1) // so that the file has the exact fields
		got, err := read(t, written(t, columns, rows...), columns)
		if err != nil || !slices.EqualFunc(got, rows, slices.Equal) {
			t.Fatalf("seed %d: got %v, %v; want %v", seed, got, err, rows)
		}
	}
}

var (
	sampleColumns = []field.Field{{Name: "n", Type: schema.TypeInt64}, {Name: "s", Type: schema.TypeString, Nullable: true}}
	sampleRows    = [][]row.Value{{row.Int64(7), row.String("seven")}, {row.Int64(-9), {}}}
)

func TestNoFlippedBitOrCutChangesTheRows(t *testing.T) {
	data := written(t, sampleColumns, sampleRows...)
	for bit := range 8 * len(data) {
		changed := slices.Clone(data)
		changed[bit/8] ^= 1 << (bit % 8)
		if got, err := read(t, changed, sampleColumns); err == nil && !reflect.DeepEqual(got, sampleRows) {
			t.Errorf("bit %d of byte %d gives %v", bit%8, bit/8, got)
		}
	}
	for size := range data {
		if got, err := read(t, data[:size], sampleColumns); err == nil {
			t.Errorf("the first %d bytes give %v", size, got)
		}
	}
}

func TestChecksumCopiedByAnotherWriterIsNoDamage(t *testing.T) {
	ours, err := ocf.NewReader(bytes.NewReader(written(t, sampleColumns, sampleRows...)))
	if err != nil {
		t.Fatal(err)
	}
	var theirs bytes.Buffer
	w, err := ocf.NewWriter(&theirs, ours.Schema(), ocf.WithMetadata(map[string][]byte{checksumKey: ours.Metadata()[checksumKey]}))
	if err := errors.Join(err, w.Encode(object{"n": int64(-9), "s": nil}), w.Close()); err != nil {
		t.Fatal(err)
	}
	if got, err := read(t, theirs.Bytes(), sampleColumns); !reflect.DeepEqual(got, sampleRows[1:]) {
		t.Fatalf("got %v, %v", got, err)
	}
}

func TestTypesAreSpeltAsTheirReadersNeed(t *testing.T) {
	inner := field.Field{ID: 102, Name: "inner", Type: field.Struct, Parts: []field.Field{
		{ID: 3, Name: "at", Type: schema.TypeTimestamp64}, {ID: 4, Name: "d", Type: field.Decimal, Precision: 5},
	}}
	columns := []field.Field{{ID: 2, Name: "outer", Type: field.Struct, Parts: []field.Field{inner}}}
	manifest, err := EncodeManifest("entry", columns, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	for file, phrases := range map[string][]string{
		string(manifest):            {`"name":"r102","type":"record"}}],"name":"r2"`, "timestamp-micros", `"type":"fixed"`},
		string(written(t, columns)): {`"name":"record_0","type":"record"}}],"name":"record_1"`, "timestamp-millis", `"type":"bytes"`},
	} {
		for _, phrase := range phrases {
			if !strings.Contains(file, phrase) || strings.Contains(file, exactPrefix) {
				t.Errorf("want %s in %q", phrase, file)
			}
		}
	}
}

func TestSparksLegacyDates(t *testing.T) {
	columns := []field.Field{{ID: 1, Name: "day", Type: schema.TypeDate32}}
	header := map[string]string{"org.apache.spark.version": "3.5.1", "org.apache.spark.legacyDateTime": ""}
	data, err := EncodeManifest("row", columns, header, [][]row.Value{{row.Int64(-719164)}})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := read(t, data, columns); err != nil || columns[0].Time(got[0][0].Int64()).Year() != 1 {
		t.Fatalf("got %v, %v; want 0001-01-01", got, err)
	}
}
