package transfer_test

import (
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/transfer"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
)

func TestAppendChangesNoValue(t *testing.T) {
	const (
		timed   = "[{name=id; type=int64}; {name=v; type=timestamp64}]"
		texts   = "[{name=id; type=int64}; {name=v; type=string}]"
		doubles = "[{name=id; type=int64}; {name=v; type=double}]"
		loose   = "<strict=%false>"
		long    = "12345678901234567.89"
	)
	id := schema.Column{Name: "id", Type: schema.TypeInt64}
	v := func(t schema.Type) schema.Column { return schema.Column{Name: "v", Type: t} }
	for _, test := range []struct {
		table, file string
		given       schema.Column
		want        string // the last line of an export, or "!" and a part of the error
	}{
		{timed, "id,v\n1,2024-01-02", id, "1,2024-01-02 00:00:00"},
		{timed, "id,v\n1,2024-01-02", v(schema.TypeDate32), "!would change"},
		{loose + timed, "id,v\n1,2024-01-02", id, "!would change"},
		{loose + timed, "id,v\n1,2024-01-02", v(schema.TypeTimestamp64), "1,2024-01-02 00:00:00"},
		{loose + "[{name=v; type=date}; {name=w; type=any}]", "v,id\n2024-01-02,1", id, "2024-01-02,,1"},
		{texts, "id,v\n1," + long, id, "1," + long},
		{loose + "[]", "id,v\n1," + long, id, "!would change"},
		{loose + "[]", "id,v\n1,2024-01-02", v(schema.TypeString), "1,2024-01-02"},
		{doubles, "id,v\n1,9007199254740993", id, "!would round"},
		{doubles, `{"id": 1, "v": ` + long + "}", id, "!would round"},
		{doubles, "id,v\n1,0.10000000000000001", id, "1,0.1"},
		{doubles, "id,v\n1,0.1000000000000000000001", v(schema.TypeFloat64), "1,0.1"},
	} {
		c := suite.Open(t)
		create(t, c, "//tmp/t", yt.NodeTable, "{schema="+test.table+"}")
		options := &transfer.ImportOptions{Append: true}
		options.Schema = &schema.Schema{Strict: new(false), Columns: []schema.Column{test.given}}
		_, err := transfer.Import(t.Context(), c, strings.NewReader(test.file), "//tmp/t", options)
		if part, refused := strings.CutPrefix(test.want, "!"); refused {
			if err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("%q into %s: got %v, want %q", test.file, test.table, err, part)
			}
		} else if got := exported(t, c, "//tmp/t", "csv"); !strings.HasSuffix(got, "\n"+test.want+"\n") {
			t.Errorf("%q into %s: got %q, %v, want %q", test.file, test.table, got, err, test.want)
		}
	}
}
