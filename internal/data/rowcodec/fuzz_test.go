package rowcodec_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// vocabulary has plain Go types, and those of the API that decode themselves.
type vocabulary struct {
	sample
	Next   *vocabulary         `yson:"n,omitempty"`
	Pair   [2]int8             `yson:"p,omitzero"`
	ByID   map[int]*float64    `yson:"m,omitempty"`
	Any    any                 `yson:"x,omitempty"`
	Time   time.Time           `yson:"t,omitzero"`
	ID     guid.GUID           `yson:"id,omitzero"`
	Path   *ypath.Rich         `yson:"path,omitempty"`
	Schema *schema.Schema      `yson:"schema,omitempty"`
	Key    []schema.SortColumn `yson:"key,omitempty"`
	Error  *yterrors.Error     `yson:"error,omitempty"`
	ACL    []yt.ACE            `yson:"acl,omitempty"`
}

// FuzzGoTypes decodes YSON into Go values, directly and as a row. What is taken must print, and
// what it is written as must be taken again.
func FuzzGoTypes(f *testing.F) {
	for _, seed := range []string{
		`{label=a;sizes=[1;2u];Int=-1;Level=3u;Float=1.5;Bool=%true;Bytes=b;Maybe=#;Nested={sizes=#};Map={k=1};Wait="1s"}`,
		`{n={p=[1;2];m={"7"=%nan}};x=<a=1>[#];t="2024-02-29T13:30:15.12Z";id="1-2-3-4";Wait=1500}`,
		`{path=<append=%true;ranges=[{exact={key=[1]}};{lower_limit={key_bound=[">";[a]];row_index=1}}]>"//t{a}"}`,
		`{schema=<strict=%false>[{name=a;type=int8};{name=b;type_v3={type_name=dict;key=utf8;value={type_name=tagged;tag=t;item=bool}}}];key=[a;{name=b;sort_order=descending}]}`,
		`{error={code=1;message=m;attributes={path=p};inner_errors=[{code=500};#]};acl=[{action=allow;subjects=[u];permissions=[read]}]}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var (
			direct, scanned, again vocabulary
			record                 row.Record
		)
		if yson.Unmarshal(data, &record.Row) == nil {
			_ = rowcodec.NewScanner(nil).Scan(&record, &scanned)
		}
		if yson.Unmarshal(data, &direct) != nil {
			return
		}
		if text := fmt.Sprintf("%v %+v %v %v", direct.Error, direct.Error, direct.Path, direct.Schema); strings.Contains(text, "PANIC=") && !bytes.Contains(data, []byte("PANIC=")) {
			t.Fatal(text)
		}
		if written, err := yson.Marshal(&direct); err == nil {
			if err := yson.Unmarshal(written, &again); err != nil {
				t.Fatalf("%s is refused: %v", written, err)
			}
		}
	})
}
