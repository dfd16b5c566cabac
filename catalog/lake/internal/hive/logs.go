package hive

import (
	"fmt"
	"path"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
)

// logs mark the tables whose folders keep the files of deleted rows.
var logs = []struct {
	name, format string
	lakeType     catalog.DataLakeType
}{
	{"_delta_log", "Delta Lake", catalog.DeltaLake},
	{".hoodie", "Hudi", catalog.Hudi},
}

// CheckNoLog refuses a folder of dir that is a Delta Lake or Hudi table. The error has what for its name.
func CheckNoLog(dir storage.Dir, folder, what string) error {
	for _, log := range logs {
		if dir.Has(path.Join(folder, log.name)) {
			return fmt.Errorf("%s holds a %s table (%s), whose files may have rows that were deleted or replaced; "+
				"declare that folder as an EXTERNAL table with dataLakeType %s", what, log.format, log.name, log.lakeType)
		}
	}
	return nil
}

// checkNoTablesWithin refuses a folder of such tables. Each look is a request in object storage, so the
// first partition that another program wrote stands for all partitions.
func checkNoTablesWithin(dir storage.Dir, files []fileset.File) error {
	var first *fileset.Partition
	seen := map[string]bool{".": true}
	for _, f := range files {
		if first == nil && !fileset.Own(f.Name) {
			first = f.Partition
		}
		if f.Partition != first {
			continue
		}
		for folder := path.Dir(f.Name); !seen[folder]; folder = path.Dir(folder) {
			seen[folder] = true
			if err := CheckNoLog(dir, folder, folder); err != nil {
				return err
			}
		}
	}
	return nil
}
