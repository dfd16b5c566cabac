package avroio

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/miniyt/miniyt/internal/field"
	"github.com/miniyt/miniyt/internal/field/fieldtest"
)

func TestRandomRowsComeBackAndACutFileFails(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		columns := fieldtest.Columns(r, 6, 3)
		rows := fieldtest.Rows(r, columns, 30)
		var out bytes.Buffer
		w, err := NewWriter(&out, "row", columns, nil)
		fieldtest.Write(t, w, err, rows)
		in, err := NewReader(bytes.NewReader(out.Bytes()))
		if err != nil {
			t.Fatal(err)
		}
		fieldtest.Expect(t, field.Sequential(in), columns, rows)

		if in, err = NewReader(bytes.NewReader(out.Bytes()[:out.Len()-1-int(seed)])); err == nil {
			_, err = fieldtest.Read(t, field.Sequential(in), columns)
		}
		if err == nil {
			t.Fatalf("a file that lacks %d bytes was read", 1+seed)
		}
	}
}
