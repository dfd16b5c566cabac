package transfer_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/transfer"
	"github.com/miniyt/miniyt/yt/ypath"
)

func wantTexts(t *testing.T, c miniyt.Client, sql string, want ...string) {
	t.Helper()
	var got []string
	for text, err := range miniyt.Query[string](t.Context(), c, sql) {
		suite.Check(t, err)
		got = append(got, text)
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s gives %q, want %q", sql, got, want)
	}
}

func TestCopyWritesWhatItReadsBack(t *testing.T) {
	dir := t.TempDir()
	c := suite.Open(t, transfer.QueryFiles(nil, dir), transfer.WriteFiles(dir))
	const columns = " (code text, price decimal(5, 2), day date)"
	_, err := c.Exec(t.Context(), "create table a"+columns+"; insert into a values ('1.50', 2, '2024-02-29'), ('NA', null, null), ('x:y', 0.5, null)")
	suite.Check(t, err)
	for _, file := range []string{"'a.csv'", "'a.txt' (format csv, header false, delimiter ':', null 'N')", "'a.json.gz'", "'a.parquet'"} {
		wantTexts(t, c, "copy a to "+file+"; create or replace table b"+columns+"; copy b from "+file+"; select concat_ws(' ', code, price, day) from b",
			"1.50 2.00 2024-02-29", "NA", "x:y 0.50")
	}
	if _, err := c.Exec(t.Context(), "copy a to '../out.csv'"); err == nil {
		t.Error("COPY has left its directory")
	}
	if _, err := miniyt.Open(miniyt.Dir(filepath.Join(dir, "db")), transfer.WriteFiles(dir)); err == nil {
		t.Error("COPY may write into the data directory")
	}
}

func TestQueriesReadAvroFiles(t *testing.T) {
	dir := t.TempDir()
	s, err := avro.Parse(`{"type": "record", "name": "r", "fields": [{"name": "at", "type": {"type": "int", "logicalType": "time-millis"}}]}`)
	suite.Check(t, err)
	for _, folder := range []string{"day=1", "day=2"} {
		suite.Check(t, os.Mkdir(filepath.Join(dir, folder), 0o777))
		file, err := os.Create(filepath.Join(dir, folder, "part.avro"))
		suite.Check(t, err)
		w, err := ocf.NewWriter(file, s)
		suite.Check(t, err)
		suite.Check(t, errors.Join(w.Encode(map[string]any{"at": 90 * time.Second}), w.Close(), file.Close()))
	}
	c := suite.Open(t, transfer.QueryFiles(nil, dir))
	wantTexts(t, c, "select day || ' ' || at from '*/*.avro'", "1 00:01:30", "2 00:01:30")
	wantTexts(t, c, "from read_avro('day=1/part.avro')", "00:01:30")
}

func TestAvroImportCountsItsRows(t *testing.T) {
	const rows = 5000
	s, err := avro.Parse(`{"type": "record", "name": "r", "fields": [{"name": "id", "type": "long"}, {"name": "v", "type": "long"}]}`)
	suite.Check(t, err)
	var file bytes.Buffer
	w, err := ocf.NewWriter(&file, s)
	suite.Check(t, err)
	for id := range int64(rows) {
		suite.Check(t, w.Encode(map[string]any{"id": id, "v": -id}))
	}
	suite.Check(t, w.Close())
	c := suite.Open(t)
	for path, key := range map[ypath.Path][]string{"//home/static": nil, "//home/keyed": {"id"}} {
		count, err := transfer.Import(t.Context(), c, bytes.NewReader(file.Bytes()), path, &transfer.ImportOptions{Key: key})
		if count != rows || err != nil {
			t.Errorf("the import to %s reports %d rows, %v; want %d", path, count, err, rows)
		}
		wantTexts(t, c, "select cast(count(*) as text) from ["+string(path)+"]", strconv.Itoa(rows))
	}
}

func TestExportOfManyBlocksKeepsTheOrder(t *testing.T) {
	const rows = 140_000 // over a row group of Parquet
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	c := suite.Open(t)
	_, err := c.Exec(t.Context(), "create table t as select i from range(?) r(i)", rows)
	suite.Check(t, err)
	for _, format := range []string{"csv", "json-array", "parquet"} {
		file := strings.NewReader(exported(t, c, "//home/t", format))
		_, err := transfer.Import(t.Context(), c, file, "//home/back", &transfer.ImportOptions{Overwrite: true})
		suite.Check(t, err)
		next := 0
		for i, err := range miniyt.Query[int](t.Context(), c, "from back") {
			if i != next || err != nil {
				t.Fatalf("row %d in %s is %d, %v", next, format, i, err)
			}
			next++
		}
		if next != rows {
			t.Errorf("%s has %d rows, want %d", format, next, rows)
		}
	}
}
