package iceberg

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/hivetext"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/test/fieldtest"
	"github.com/miniyt/miniyt/yt/schema"
)

// The hashes are those of the Iceberg specification.
func TestTransforms(t *testing.T) {
	hashed := Transform{"bucket", math.MaxInt32 + 1}
	for _, c := range []struct {
		transform Transform
		typ       schema.Type
		in, want  string
	}{
		{hashed, schema.TypeInt32, "34", "2017239379"},
		{hashed, field.Decimal, "14.20", "1646729059"}, // -500754589 without its sign bit, and so on
		{hashed, schema.TypeDate32, "2017-11-16", "1494153226"},
		{hashed, schema.TypeTimestamp64, "2017-11-16 22:31:08", "99539207"},
		{hashed, schema.TypeTimestamp64, "2017-11-16 22:31:08.000001", "940286838"},
		{hashed, schema.TypeString, "iceberg", "1210000089"},
		{hashed, schema.TypeBytes, "AAECAw==", "1958800441"},
		{Transform{"truncate", 10}, schema.TypeInt32, "-1", "-10"},
		{Transform{"truncate", 50}, field.Decimal, "10.65", "10.50"},
		{Transform{"truncate", 50}, field.Decimal, "-0.01", "-0.50"},
		{Transform{"truncate", 2}, schema.TypeString, "表格名", "表格"},
		{Transform{Name: "year"}, schema.TypeDate32, "1969-12-31", "-1"},
		{Transform{Name: "month"}, schema.TypeDate32, "1971-02-28", "13"},
		{Transform{Name: "day"}, schema.TypeTimestamp64, "1969-12-31 23:59:59.999999", "1969-12-31"},
		{Transform{Name: "hour"}, schema.TypeTimestamp64, "1969-12-31 23:59:59.999999", "-1"},
	} {
		f := field.Field{Type: c.typ, Precision: 9, Scale: 2}
		v, _ := hivetext.Parse(&f, c.in)
		v, err := c.transform.apply(&f, v)
		if got, _ := hivetext.Format(new(c.transform.result(f)), v); got != c.want || err != nil {
			t.Errorf("%v of %s = %s, %v; want %s", c.transform, c.in, got, err, c.want)
		}
	}
}

func TestBoundsHoldTheValue(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	moments := []schema.Type{schema.TypeDate32, schema.TypeTimestamp64}
	for transform, types := range map[Transform][]schema.Type{
		{Name: "year"}: moments, {Name: "month"}: moments, {Name: "day"}: moments, {Name: "hour"}: moments[1:],
		{"truncate", 3}: {schema.TypeInt32, schema.TypeInt64, schema.TypeString}, {"truncate", 1<<30 + 7}: {schema.TypeInt32},
	} {
		for _, typ := range types {
			f := field.Field{Type: typ}
			for _, values := range fieldtest.Rows(r, []field.Field{f}, 200) {
				result, _ := transform.apply(&f, values[0])
				s := transform.bounds(&f, new(transform.result(f)), result)
				if !s.Min.IsNull() && (row.Compare(s.Min, values[0]) > 0 || row.Compare(values[0], s.Max) > 0) {
					t.Fatalf("%v of %#v has the bounds %#v", transform, values[0], s)
				}
			}
		}
	}
}
