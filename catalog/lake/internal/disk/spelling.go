package disk

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// checkFolders makes the folders of the targets, and fails if readers would find one under another name.
func (s *stage) checkFolders() error {
	checked := map[string]bool{".": true}
	for _, target := range s.targets {
		if err := s.dir.makeAll(path.Dir(target)); err != nil {
			return err
		}
		for folder := path.Dir(target); !checked[folder]; folder = path.Dir(folder) {
			if err := checkSpelling(s.dir.tree, folder); err != nil {
				return err
			}
			checked[folder] = true
		}
	}
	return nil
}

type lister interface {
	Stat(name string) (fs.FileInfo, error)
	ReadDir(name string) ([]fs.DirEntry, error)
}

// checkSpelling refuses a partition's folder that the file system has under another name, as it may
// if it ignores case, the composition of accents, or dots and spaces at the end of a name.
func checkSpelling(files lister, folder string) error {
	parent, name := path.Dir(folder), path.Base(folder)
	if len(name) == utf8.RuneCountInString(name) {
		// Keys are in lower case, so this saves the listing wherever case counts.
		if _, err := files.Stat(path.Join(parent, strings.ToUpper(name))); err != nil {
			return nil
		}
	}
	entries, err := files.ReadDir(parent)
	if err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name }) {
		return err
	}
	return fmt.Errorf("this file system cannot keep partition %q apart from one that differs from it only "+
		"in case or spelling; an Iceberg table can", folder)
}
