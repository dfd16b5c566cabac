package hive

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
)

// checkPlain refuses a folder in which a log, and not the listing, says which files count.
func checkPlain(dir storage.Dir) error {
	for _, other := range [][2]string{
		{"_delta_log", "a Delta Lake table"}, {".hoodie", "a Hudi table"}, {"_spark_metadata", "the log of a Spark stream"},
	} {
		if dir.Has(other[0]) {
			return fmt.Errorf("the folder holds %s (%s), which cannot be read or written", other[1], other[0])
		}
	}
	return nil
}

var acidFolder = regexp.MustCompile(`^(base_-?\d+|(delete_)?delta_\d+_\d+(_\d+)?)(_v\d+)?$`)

// checkNotACID refuses the folders of a transactional table, of which only Hive's metastore knows
// which are committed, and which replace others.
func checkNotACID(folders []string) error {
	if i := slices.IndexFunc(folders, acidFolder.MatchString); i >= 0 {
		return fmt.Errorf("%s is a folder of a transactional (ACID) Hive table, which cannot be read", folders[i])
	}
	return nil
}
