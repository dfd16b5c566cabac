package transfer_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/transfer"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

func TestCopyKeepsTheTimestampsOfAFormerQueue(t *testing.T) {
	c, ctx := suite.Open(t), t.Context()
	create(t, c, "//tmp/t", yt.NodeTable, `{schema=[{name="$timestamp";type=uint64}]}`)
	suite.Check(t, miniyt.WriteRows(ctx, c, ypath.Path("//tmp/t"), slices.Values(rowsOf(`{"$timestamp"=7u}`))))
	_, err := transfer.Copy(ctx, c, "//tmp/t", c, "//tmp/copy", nil)
	suite.Check(t, err)
	if got := exported(t, c, "//tmp/copy", "csv"); got != "$timestamp\n7\n" {
		t.Errorf("the copy has %q", got)
	}
}

func TestExportRefusesToRenameColumns(t *testing.T) {
	c := suite.Open(t)
	_, err := transfer.Import(t.Context(), c, strings.NewReader("a\n1\n"), "//tmp/t", nil)
	suite.Check(t, err)
	var out strings.Builder
	if _, err := transfer.Export(t.Context(), c, ypath.Path("<rename_columns={a=b}>//tmp/t"), &out, nil); err == nil {
		t.Errorf("exported %q", &out)
	}
}

func TestImportKeepsNamesThatCreateRefuses(t *testing.T) {
	const file = `{"@timestamp":"2025-01-02","id":1}` + "\n"
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		for path, key := range map[ypath.Path][]string{"//tmp/static": nil, "//tmp/dynamic": {"@timestamp"}} {
			_, err := transfer.Import(t.Context(), c, strings.NewReader(file), path, &transfer.ImportOptions{Key: key})
			suite.Check(t, err)
			if got := exported(t, c, path, "json"); got != file {
				t.Errorf("%s holds %q", path, got)
			}
		}
	})
}
