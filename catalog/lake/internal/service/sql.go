package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/disk"
	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/iceberg"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/errs"
	"github.com/miniyt/miniyt/internal/parquetio"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/internal/scan"
)

// Source implements [engine.Lake].
func (s *Service) Source(cmd *command.ExecuteSQL) sql.Source {
	return caller{Service: s, user: cmd.User, tx: cmd.TransactionOptions}
}

// Open implements [sql.Source].
func (c caller) Open(ctx context.Context, name sql.Name) (scan.Table, error) {
	switch {
	case strings.EqualFold(path.Ext(name.File), ".parquet"):
		set, err := c.looseFiles(name.File)
		if err != nil {
			return nil, errs.Generic("Cannot read %.256q: %w", name.File, err)
		}
		return set, nil
	case len(name.Parts) == 0 || len(name.Parts) > 2:
		return nil, nil
	}
	var at iceberg.AsOf
	table, snapshot, pinned := strings.Cut(name.String(), "@")
	if at.ID, _ = strconv.ParseInt(snapshot, 10, 64); pinned && at.ID == 0 {
		return nil, explain(errors.New("the id of a snapshot must follow the @"), "read", name.String())
	}
	set, err := c.files(ctx, table, at)
	if err != nil {
		return nil, explain(err, "read", table)
	}
	return set, nil
}

// looseFiles returns the Parquet files that a path or a pattern names, as a table with the columns of
// the first.
func (s *Service) looseFiles(pattern string) (*fileset.Table, error) {
	root, rel, err := s.space.Loose(pattern)
	if err != nil {
		return nil, err
	}
	dir, err := root.Open()
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names := []string{rel}
	if _, err := dir.Lstat(rel); err != nil {
		if names, err = fs.Glob(dir.FS(), rel); err != nil {
			return nil, err
		}
		names = slices.DeleteFunc(names, func(name string) bool { return disk.Hidden(path.Base(name)) })
	}
	if len(names) == 0 {
		return nil, errors.New("there is no such file")
	}
	set := &fileset.Table{Folder: root}
	for _, name := range names {
		if s.space.Private(root, name) {
			return nil, errors.New("the files of a warehouse are read only through their tables")
		}
		if err := addLoose(set, dir, name); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return set, nil
}

func addLoose(set *fileset.Table, dir *disk.Dir, name string) error {
	file, size, err := dir.OpenRegular(name)
	if err != nil {
		return err
	}
	defer file.Close()
	f := fileset.File{Partition: &fileset.Partition{}, Name: name, Format: fileset.Parquet, Size: size}
	if len(set.Files) == 0 {
		first, err := parquetio.Open(file, size)
		if err != nil {
			return err
		}
		if f.Rows = first.EstimateRows(); len(first.Fields()) == 0 {
			return errors.New("it has no columns")
		}
		set.Columns = first.Columns()
	}
	set.Files = append(set.Files, f)
	return nil
}
