package orc

import (
	"bytes"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/test/fieldtest"
	"github.com/miniyt/miniyt/yt/schema"
)

// readSome uses every part of a file, but only its first batches.
func readSome(t testing.TB, data []byte) error {
	f, err := Survey(t.Context(), bytes.NewReader(data), int64(len(data)), func(string) {})
	if err != nil {
		return err
	}
	splits, err := f.Scan(t.Context(), &scan.Request{
		Columns: field.Columns(f.Columns()), Splits: 2, Skip: func([]scan.Stats) bool { return false },
	})
	for _, s := range splits {
		for i := 0; i < 4 && err == nil; i++ {
			_, err = s.Next()
		}
		if closeErr := s.Close(); err == io.EOF {
			err = closeErr
		}
	}
	return err
}

func FuzzRead(f *testing.F) {
	for _, name := range slices.Concat(mixedFixtures, []string{"moments-la", "nanos", "union", "char", "nan"}) {
		f.Add(fixture(f, name))
	}
	f.Fuzz(func(t *testing.T, data []byte) { _ = readSome(t, data) }) // it must only not panic or hang
}

func FuzzRuns(f *testing.F) {
	f.Add(signed.encode([]uint64{1, 2, 3, 1 << 40}))
	f.Fuzz(func(t *testing.T, data []byte) {
		data = slices.Grow(append(data, 0), slack)
		for _, decode := range []runDecoder[uint64]{signed.runV1, signed.runV2} {
			if values, size := decode(make([]uint64, 0, maxRun), data); size > min(len(data), maxRunBytes) || size > 0 && len(values) == 0 {
				t.Fatalf("%d values in %d bytes", len(values), size)
			}
		}
	})
}

func TestAFileThatIsCutShortIsRefused(t *testing.T) {
	data := fixture(t, "pyarrow-0.12")
	for size := range data {
		if readSome(t, data[:size]) == nil {
			t.Fatalf("%d bytes of %d pass", size, len(data))
		}
	}
}

func TestDamageDoesNotPanic(t *testing.T) {
	r, refused := rand.New(rand.NewPCG(1, 0)), 0
	for _, name := range []string{"pyarrow-0.12", "spark-lzo", "runs-spark"} {
		for range 150 {
			data := fixture(t, name)
			data[r.IntN(len(data))] = byte(r.Uint32())
			if readSome(t, data) != nil {
				refused++
			}
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

func TestDamageToOurOwnFileGivesNoOtherRows(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 0))
	columns := fieldtest.Columns(r, 4, 1)
	rows := fieldtest.Rows(r, columns, 10)
	sound := write(t, columns, rows)
	for at := range sound {
		data := slices.Clone(sound)
		data[at] ^= 1 << (at % 8)
		f, err := Open(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			continue
		}
		if got, err := fieldtest.Read(t, f, columns); err == nil && !reflect.DeepEqual(got, rows) {
			t.Fatalf("damage at byte %d gives other rows", at)
		}
	}
}

func TestClaimsPastTheLimitsAreRefused(t *testing.T) {
	text := field.Field{Name: "x", Type: schema.TypeBytes}
	for _, c := range []struct {
		column field.Field
		value  row.Value
	}{{text, row.String("a")}, {field.Field{Name: "x", Type: field.List, Parts: []field.Field{text}}, field.Join()}} {
		var out bytes.Buffer
		w, err := NewWriter(&out, []field.Field{c.column})
		if err != nil || w.WriteRow([]row.Value{c.value}) != nil {
			t.Fatal(err)
		}
		w.columns[1].numbers[0] = 1 << 40
		fieldtest.Write(t, w, nil, nil)
		wantError(t, readSome(t, out.Bytes()), "over the limit of 128 MiB")
	}

	f := open(t, write(t, []field.Field{{Name: "x", Type: schema.TypeString}}, slices.Repeat([][]row.Value{{row.String("a")}}, 4)))
	s := f.Read(t.Context(), []int{0}, &scan.Request{})[0].(*split)
	if err := s.openStripe(&f.stripes[0]); err != nil {
		t.Fatal(err)
	}
	s.stripe.encodings[1].dictionarySize = 1 << 40
	_, err := s.Next()
	wantError(t, err, "limit of 1024 MiB")

	var nested [][]byte
	for i := range uint64(field.MaxDepth + 2) {
		nested = append(nested, message{}.number(typeKind, uint64(kindList)).number(typeParts, i+1))
	}
	_, err = parseSchema(nested)
	wantError(t, err, "nested more than 32 deep")
	_, err = parseSchema([][]byte{message{}.number(typeKind, uint64(kindList)).number(typeParts, 0)})
	wantError(t, err, "not a tree")
}
