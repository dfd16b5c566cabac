package rowcodec_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/yt/yson"
)

type (
	of[T any] struct{ V T }
	Cents     struct{ cents int64 }
	moment    time.Time
	halfKept  struct {
		Currency string
		cents    int64
	}
	onlyJSON    struct{ A, b int }
	onlyWritten int
	onlyRead    int
	stamped     struct {
		time.Time
		Zone string
	}
	ownMarshaler stamped
	hiddenBase   struct{ N int }
)

func (o onlyJSON) MarshalJSON() ([]byte, error)     { return json.Marshal(o.b) }
func (onlyWritten) MarshalText() ([]byte, error)    { return []byte("red"), nil }
func (*onlyRead) UnmarshalText([]byte) error        { return nil }
func (o ownMarshaler) MarshalText() ([]byte, error) { return []byte(o.Zone), nil }

func TestTypesThatWouldNotComeBackAreRefused(t *testing.T) {
	tagged := func(tags ...reflect.StructTag) reflect.Type {
		var fields []reflect.StructField
		for i, tag := range tags {
			fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", i), Type: reflect.TypeFor[bool](), Tag: tag})
		}
		return reflect.StructOf(fields)
	}
	type unexported struct {
		A int
		b int `yson:"b"` //nolint:unused // it is the mistake
	}
	type embedding struct {
		A int
		Cents
	}
	for typ, phrase := range map[reflect.Type]string{
		reflect.TypeFor[Cents]():                   "cents",
		reflect.TypeFor[of[Cents]]():               "cents",
		reflect.TypeFor[of[map[string][]*Cents]](): "cents",
		reflect.TypeFor[of[sql.Null[Cents]]]():     "cents",
		reflect.TypeFor[map[string]Cents]():        "cents",
		reflect.TypeFor[embedding]():               "cents",
		reflect.TypeFor[of[moment]]():              "unexported",
		reflect.TypeFor[of[onlyJSON]]():            "unexported field b",
		reflect.TypeFor[of[onlyWritten]]():         "no UnmarshalText",
		reflect.TypeFor[of[map[onlyWritten]int]](): "no UnmarshalText",
		reflect.TypeFor[of[onlyRead]]():            "no MarshalText",
		reflect.TypeFor[of[stamped]]():             "leaves out field Zone",
		reflect.TypeFor[of[[]uuid.NullUUID]]():     "its own null",
		reflect.TypeFor[of[error]]():               "interface",
		reflect.TypeFor[struct{ *hiddenBase }]():   "pointer to the unexported",
		reflect.TypeFor[*unexported]():             "must be exported",
		reflect.TypeFor[of[[]unexported]]():        "must be exported",
		tagged(`yson:"a"`, `yson:"a"`):             `both named "a"`,
		tagged(`yson:"id,primary"`):                `"primary"`,
		tagged(`yson:id,key`):                      "malformed",
		tagged(`yson:"a,attr"`):                    "no attributes",
		tagged(`miniyt:"numeric"`):                 "unknown tag",
		tagged(`miniyt:"decimal(2,3)"`):            "precision",
		tagged(`miniyt:"decimal(9,2)"`):            "cannot be a decimal",
	} {
		if err := rowcodec.CheckWritten(typ); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%v: error = %v, want one with %q", typ, err, phrase)
		}
	}
}

func TestCommonTypesAreTaken(t *testing.T) {
	type tree struct {
		sync.Mutex
		hiddenBase
		N        string // hides that of hiddenBase
		cache    []int  //nolint:unused // a row may have private fields
		Children []*tree
		Set      map[netip.Addr]struct{}
		Big      *big.Int
		Raw      json.RawMessage
		Node     yson.RawValue
		Nulls    []sql.NullTime
		Wrapped  struct{ time.Time }
		Own      ownMarshaler
	}
	if err := rowcodec.CheckWritten(reflect.TypeFor[tree]()); err != nil {
		t.Error(err)
	}
}

func TestValuesThatWouldLoseAPartAreRefused(t *testing.T) {
	loop := []any{nil}
	loop[0] = loop
	for i, c := range []struct {
		row    any
		phrase string
	}{
		{&of[halfKept]{halfKept{"EUR", 5}}, "cents"},
		{&of[any]{[]any{&Cents{5}}}, "cents"},
		{&map[string]any{"a": moment(time.Unix(1, 0))}, "unexported"},
		{new(any(of[Cents]{})), "cents"},
		{&of[any]{loop}, "holds itself"},
		{&of[halfKept]{halfKept{Currency: "EUR"}}, ""},
	} {
		_, err := rowcodec.NewCodec(reflect.TypeOf(c.row).Elem(), nil).Append(nil, c.row)
		if (err == nil) != (c.phrase == "") || !strings.Contains(fmt.Sprint(err), c.phrase) {
			t.Errorf("case %d: error = %v, want one with %q", i, err, c.phrase)
		}
	}
}
