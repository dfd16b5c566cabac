package hive

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/miniyt/miniyt/catalog/lake/internal/disk"
	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
)

// checkPlain refuses a folder in which a log, and not the listing, says which files count.
func checkPlain(dir *disk.Dir) error {
	for _, other := range [][2]string{
		{"_delta_log", "a Delta Lake table"}, {".hoodie", "a Hudi table"}, {"_spark_metadata", "the log of a Spark stream"},
	} {
		if _, err := dir.Lstat(other[0]); err == nil {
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

// Commit commits the staged files, unless readers would not find their rows as they are. The caller
// holds the folder's lock.
func Commit(dir *disk.Dir, stage *disk.Stage, files []fileset.Written) error {
	if err := checkPlain(dir); err != nil {
		return err
	}
	checked := map[string]bool{".": true}
	for _, f := range files {
		if err := dir.MakeAll(path.Dir(f.Name)); err != nil {
			return err
		}
		for folder := path.Dir(f.Name); !checked[folder]; folder = path.Dir(folder) {
			if err := checkSpelling(dir.FS(), folder); err != nil {
				return err
			}
			checked[folder] = true
		}
	}
	return stage.Commit()
}

// checkSpelling refuses a partition's folder that the file system has under another name, as it may
// if it ignores case, the composition of accents, or dots and spaces at the end of a name.
func checkSpelling(files fs.FS, folder string) error {
	parent, name := path.Dir(folder), path.Base(folder)
	if len(name) == utf8.RuneCountInString(name) {
		// Keys are in lower case, so this saves the listing wherever case counts.
		if _, err := fs.Stat(files, path.Join(parent, strings.ToUpper(name))); err != nil {
			return nil
		}
	}
	entries, err := fs.ReadDir(files, parent)
	if err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name }) {
		return err
	}
	return fmt.Errorf("this file system cannot keep partition %q apart from one that differs from it only "+
		"in case or spelling; an Iceberg table can", folder)
}
