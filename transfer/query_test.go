package transfer_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/transfer"
	"github.com/miniyt/miniyt/yt/schema"
)

func TestDecimalsKeepEveryDigit(t *testing.T) {
	const digits = "12345678901234567890.1234567891"
	c, ctx := suite.Open(t), t.Context()
	var options transfer.ImportOptions
	options.Schema = &schema.Schema{Columns: []schema.Column{{Name: "d", ComplexType: schema.Decimal{Precision: 38, Scale: 10}}}}
	for _, value := range []string{digits, "0.1234567891", "1.5e3"} {
		options.Append = true
		_, err := transfer.Import(ctx, c, strings.NewReader(`{"d":`+value+`}`), "//tmp/a", &options)
		suite.Check(t, err)
	}
	for _, statement := range []string{
		"CREATE TABLE [//tmp/b] AS SELECT * FROM [//tmp/a] WHERE d > 2000",
		"INSERT INTO [//tmp/b] SELECT x FROM (SELECT d AS x FROM [//tmp/a] ORDER BY d DESC LIMIT 1)",
		"INSERT INTO [//tmp/b] SELECT a.d FROM (VALUES (1), (2)) v LEFT JOIN [//tmp/a] a ON column1 = 1 AND d < 1 ORDER BY column1",
		"INSERT INTO [//tmp/b] SELECT DISTINCT d FROM [//tmp/a] WHERE d = 1500",
	} {
		_, err := c.Exec(ctx, statement)
		suite.Check(t, err)
	}
	if got, want := exported(t, c, "//tmp/b", "csv"), "d\n"+digits+"\n"+digits+"\n0.1234567891\n\"\"\n1500.0000000000\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestStarHasEveryColumnOfAFile(t *testing.T) {
	root := t.TempDir()
	suite.Check(t, os.WriteFile(filepath.Join(root, "a.csv"), []byte("$id,$timestamp,n\n1,2,3\n"), 0o600))
	c := suite.Open(t, transfer.QueryFiles(nil, root))
	for values, err := range miniyt.Query[[]any](t.Context(), c, "SELECT * FROM 'a.csv'") {
		if len(values) != 3 || err != nil {
			t.Errorf("got %v, %v", values, err)
		}
	}
}

func TestFoldersAreQueriedAndImported(t *testing.T) {
	root := t.TempDir()
	for folder, text := range map[string]string{"t/k=1": "a\n5\n", "t/k=2": "b,a\nx,6\n"} {
		suite.Check(t, os.MkdirAll(filepath.Join(root, folder), 0o700))
		suite.Check(t, os.WriteFile(filepath.Join(root, folder, "0.csv"), []byte(text), 0o600))
	}
	c := suite.Dial(t, transfer.QueryFiles(nil, t.TempDir(), root))
	_, err := c.Exec(t.Context(), "CREATE TABLE [//tmp/queried] AS SELECT * FROM 't/**/*.csv' WHERE k = 2")
	suite.Check(t, err)
	if got := exported(t, c, "//tmp/queried", "csv"); got != "a,b,k\n6,x,2\n" {
		t.Errorf("the query gives %q", got)
	}
	rows, err := transfer.ImportFiles(t.Context(), c, filepath.Join(root, "t"), "//tmp/imported", nil)
	suite.Check(t, err)
	if got := exported(t, c, "//tmp/imported", "csv"); rows != 2 || got != "a,b,k\n5,,1\n6,x,2\n" {
		t.Errorf("the import gives %d rows: %q", rows, got)
	}
}
