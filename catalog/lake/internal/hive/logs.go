package hive

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
)

// A log, and not the listing, says which files of some folders count. A plain table must not be such a
// folder, hold one or lie in one.

// logKind is a log that has a hidden name.
type logKind struct {
	name, format string
	lakeType     catalog.DataLakeType // or "", if it cannot be read
}

var logKinds = []logKind{
	{"_delta_log", "a Delta Lake table", catalog.DeltaLake},
	{".hoodie", "a Hudi table", catalog.Hudi},
	{"_spark_metadata", "the log of a Spark stream", ""},
}

// refusal has what for the name of the log's folder.
func (k logKind) refusal(what string) error {
	if k.lakeType == "" {
		return fmt.Errorf("%s holds %s (%s), which cannot be read or written", what, k.format, k.name)
	}
	return fmt.Errorf("%s holds %s (%s), whose files may have rows that were deleted or replaced; "+
		"declare that folder as an EXTERNAL table with dataLakeType %s", what, k.format, k.name, k.lakeType)
}

// checkNoLog refuses a folder that has a log.
func checkNoLog(dir storage.Dir, what string) error {
	for _, kind := range logKinds {
		if _, err := dir.Stat(kind.name); err == nil {
			return kind.refusal(what)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// CheckAbove refuses a folder around a table's that has a log. child is its entry that leads to the table.
func CheckAbove(dir storage.Dir, child string) error {
	const what = "a folder above the table's"
	if err := checkNoLog(dir, what); err != nil || child != "data" {
		return err
	}
	entries, err := dir.List("metadata")
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.Contains(e.Name(), ".metadata.json") }) {
		return logKind{"metadata", "an Iceberg table", catalog.Iceberg}.refusal(what)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}

// foundLogs are the logs that a walk has passed over, by their folders.
type foundLogs map[string]logKind

func (found foundLogs) note(hidden string) {
	for _, kind := range logKinds {
		if path.Base(hidden) == kind.name {
			found[path.Dir(hidden)] = kind
		}
	}
}

// check refuses the files that lie beside or beneath a log.
func (found foundLogs) check(files []fileset.File) error {
	if kind, ok := found["."]; ok {
		return kind.refusal("the folder")
	}
	for i := 0; i < len(files) && len(found) > 0; i++ {
		for folder := path.Dir(files[i].Name); folder != "."; folder = path.Dir(folder) {
			if kind, ok := found[folder]; ok {
				return kind.refusal(folder)
			}
		}
	}
	return nil
}
