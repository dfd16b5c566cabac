package engine

import (
	"context"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/query/sql"
)

// FileSource opens the table that a query names as 'file', or gives nil if it does not know the
// kind. The context ends with the statement.
type FileSource func(ctx context.Context, name string) (scan.Table, error)

// Open implements [sql.Source].
func (open FileSource) Open(ctx context.Context, name sql.Name) (scan.Table, error) {
	if name.File == "" {
		return nil, nil
	}
	return open(ctx, name.File)
}

// AddFileSource lets queries read files.
func (c *Config) AddFileSource(open FileSource) {
	c.SQLSources = append(c.SQLSources, func(command.Driver, *command.ExecuteSQL) sql.Source { return open })
}
