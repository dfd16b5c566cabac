package lake_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/suite"
)

func TestBackupThatLeftFilesOutGivesNoEmptyTables(t *testing.T) {
	// Like an instance of the first release, one without the lake has no register.
	c := suite.Open(t)
	for _, format := range formats {
		create(t, c, define(format, format, "n INT"))
	}
	var backup bytes.Buffer
	check(t, c.Backup(t.Context(), &backup))
	old := backup.Bytes()[bytes.Index(backup.Bytes(), []byte("miniytBK")):]

	whole, dir := restored(t, &backup), t.TempDir()
	check(t, miniyt.Restore(dir, bytes.NewReader(old)))
	c = suite.Open(t, miniyt.Dir(dir), lake.Enable())
	for _, format := range formats {
		wantScan(t, whole, format, nil, "")
		wantError(t, scanError(t, c, format), "backup of an earlier release")
		wantError(t, tryAppend(t, c, format, object{"n": 1}), "backup of an earlier release")

		add(t, whole, format, object{"n": 2})
		table, err := whole.Catalog().GetTable(t.Context(), "default", format, nil)
		check(t, err)
		kept := table.Storage.LocationURI[len("file://"):]
		check(t, os.CopyFS(filepath.Join(dir, "warehouse", "default", filepath.Base(kept)), os.DirFS(kept)))
		wantScan(t, c, format, nil, "[n:2]")
	}
}
