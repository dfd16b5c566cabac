package engine

import (
	"context"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/query/sql"
)

// FileSource opens the table that a query names as 'file', or gives nil if it does not know the
// kind. The context ends with the statement.
type FileSource func(ctx context.Context, name sql.Name) (scan.Table, error)

// Open implements [sql.Source].
func (open FileSource) Open(ctx context.Context, name sql.Name) (scan.Table, error) {
	if name.File == "" {
		return nil, nil
	}
	return open(ctx, name)
}

// AddFileSource lets queries read files.
func (c *Config) AddFileSource(open FileSource) {
	c.SQLSources = append(c.SQLSources, func(command.Driver, *command.ExecuteSQL) sql.Source { return open })
}

// checkFileDirs refuses a directory through which users would get past the ACLs of stored data. Of
// that, a query could make sense only of the warehouse.
func (c *Config) checkFileDirs() error {
	open := c.WritableDirs
	if c.Lake != nil {
		open = slices.Concat(open, c.ReadableDirs)
	}
	for _, dir := range open {
		if c.Disk.Dir != "" && (vfs.Within(dir, c.Disk.Dir) || vfs.Within(c.Disk.Dir, dir)) {
			return errs.Generic("Queries may use the files of %s, which overlaps the data directory: keep the two apart", dir)
		}
	}
	return nil
}
