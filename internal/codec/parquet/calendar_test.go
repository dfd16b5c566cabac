package parquet

import (
	"bytes"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/test/fieldtest"
	"github.com/miniyt/miniyt/yt/schema"
)

func TestSparksLegacyCalendar(t *testing.T) {
	const stored = -719164 // 0001-01-01 in the Julian calendar
	const refused = "legacy calendar"
	columns := []field.Field{{Name: "day", Type: schema.TypeDate32}, {Name: "at", Type: schema.TypeTimestamp64}}
	for keys, want := range map[string][2]string{
		"version=3.5.1":                                     {"0000-12-30", "0000-12-30 01:00:00"},
		"version=3.5.1 legacyINT96=":                        {"0000-12-30", "0000-12-30 01:00:00"},
		"version=3.5.1 legacyDateTime= timeZone=UTC":        {"0001-01-01", "0001-01-01 01:00:00"},
		"version=3.5.1 legacyDateTime= timeZone=Asia/Tokyo": {"0001-01-01", refused},
		"version=2.4.8":                                     {"0001-01-01", refused},
		"sql.parquet.row.metadata={}":                       {"0001-01-01", refused},
	} {
		var out bytes.Buffer
		w, err := NewWriter(&out, columns)
		for pair := range strings.FieldsSeq(keys) {
			key, value, _ := strings.Cut(pair, "=")
			w.metadata["org.apache.spark."+key] = value
		}
		fieldtest.Write(t, w, err, [][]row.Value{{row.Int64(stored), row.Int64(stored*epoch.Day + epoch.Hour)}})
		for i := range columns {
			var got string
			if rows, err := fieldtest.Read(t, opened(t, out.Bytes()), columns[i:i+1]); err != nil {
				got = err.Error()
			} else {
				got = epoch.Text(rows[0][0].Int64(), columns[i].Unit())
			}
			if !strings.Contains(got, want[i]) {
				t.Errorf("%s: %s is %s, want %s", keys, columns[i].Name, got, want[i])
			}
		}
	}
}
