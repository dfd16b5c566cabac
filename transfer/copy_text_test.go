package transfer_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/transfer"
	"github.com/miniyt/miniyt/yt/ypath"
)

func TestCopyWritesKnownTextAsStrings(t *testing.T) {
	dir := t.TempDir()
	c := suite.Open(t, transfer.QueryFiles(nil, dir), transfer.WriteFiles(dir))
	suite.Check(t, os.WriteFile(filepath.Join(dir, "a.csv"), []byte("a,n\nff,1\nfe,2\n"), 0o600))
	_, err := c.Exec(t.Context(), `create table raw (b blob); insert into raw values ('\xFF'::blob)`)
	suite.Check(t, err)
	for query, want := range map[string]string{
		"select a from 'a.csv' order by a":                                         "utf8",
		"select upper(a) || n from 'a.csv'":                                        "utf8",
		"select max(a) from 'a.csv' group by n union all select 'é'":               "utf8",
		"with t as (select a from 'a.csv') select lag(t.a) over () from t, t as u": "utf8",
		"select unnest(string_split(a, 'f')) from 'a.csv'":                         "utf8",
		"select length(b)::text from raw":                                          "utf8",
		"select list_reduce(array[a, a], (x, y) -> unhex(x)) from 'a.csv'":         "string",
		"select array_to_string(regexp_extract_all(a, 'f'), ',') from 'a.csv'":     "utf8",
		"select b from raw": "string",
		"select a from 'a.csv' union all select 'x' || b from raw":       "string",
		"select min(unhex(a)) from 'a.csv'":                              "string",
		"select list_transform(array[a], x -> unhex(x))[1] from 'a.csv'": "string",
		`select '\xFF'::blob`:                                            "string",
	} {
		_, err := c.Exec(t.Context(), "copy ("+query+") to 'a.parquet'; create or replace table [//tmp/back] as select * from 'a.parquet'")
		suite.Check(t, err)
		var got string
		suite.Check(t, c.GetNode(t.Context(), ypath.Path("//tmp/back/@schema/0/type"), &got, nil))
		if got != want {
			t.Errorf("%s is written as %s, want %s", query, got, want)
		}
	}
}
