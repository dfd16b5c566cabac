package service

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/query/sql"
)

// Source implements [engine.Lake].
func (s *Service) Source(cmd *command.ExecuteSQL) sql.Source {
	return caller{Service: s, user: cmd.User, tx: cmd.TransactionOptions}
}

// Open implements [sql.Source].
func (c caller) Open(ctx context.Context, name sql.Name) (scan.Table, error) {
	switch {
	case name.File != "":
		return c.looseFiles(ctx, name.File)
	case len(name.Parts) == 0 || len(name.Parts) > 2:
		return nil, nil
	}
	var at tableformat.AsOf
	table, snapshot, pinned := strings.Cut(name.String(), "@")
	if id, err := strconv.ParseInt(snapshot, 10, 64); err == nil {
		at.ID = c.snapshotID(ctx, table, &id)
	}
	if pinned && at.ID == 0 {
		return nil, explain(errors.New("the id of a snapshot must follow the @"), "read", name.String())
	}
	set, err := c.files(ctx, table, at)
	if err != nil {
		return nil, explain(err, "read", table)
	}
	return set, nil
}
