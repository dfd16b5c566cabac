package hive

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
)

// checkPlain refuses a folder in which a log, and not the listing, says which files count.
func checkPlain(dir storage.Dir) error {
	if dir.Has("_spark_metadata") {
		return errors.New("the folder holds the log of a Spark stream (_spark_metadata), which cannot be read or written")
	}
	return CheckNoLog(dir, ".", "the folder")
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
