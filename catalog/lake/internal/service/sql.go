package service

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
)

// statement is the lake of one SQL statement: a [sql.Source] and a [sql.Lake]. It sees each table in one state.
type statement struct {
	caller
	written *table // as Definition found it

	mu    sync.Mutex // guards views
	views map[viewKey]*view
}

type viewKey struct {
	database, table string
	at              tableformat.AsOf
}

// Source implements [engine.Lake].
func (s *Service) Source(cmd *command.ExecuteSQL) sql.Source {
	return &statement{caller: caller{Service: s, user: cmd.User, tx: cmd.TransactionOptions}}
}

// Close releases the tables. It may be called again.
func (s *statement) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range s.views {
		v.table.release()
	}
}

func (s *statement) view(ctx context.Context, table string, at tableformat.AsOf) (*view, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := viewKey{at: at}
	key.database, key.table = SplitName(strings.ToLower(table))
	if v := s.views[key]; v != nil {
		return v, nil
	}
	v, err := s.files(ctx, table, at)
	if err != nil {
		return nil, err
	}
	if s.views == nil {
		s.views = map[viewKey]*view{}
	}
	s.views[key] = v
	return v, nil
}

// Open implements [sql.Source].
func (s *statement) Open(ctx context.Context, name sql.Name) (scan.Table, error) {
	switch {
	case name.File != "":
		return s.looseFiles(ctx, name.File)
	case len(name.Parts) == 0 || len(name.Parts) > 2:
		return nil, nil
	}
	var at tableformat.AsOf
	table, snapshot, pinned := strings.Cut(name.String(), "@")
	if id, err := strconv.ParseInt(snapshot, 10, 64); err == nil {
		at.ID = s.snapshotID(ctx, table, &id)
	}
	if pinned && at.ID == 0 {
		return nil, explain(errors.New("the id of a snapshot must follow the @"), "read", name.String())
	}
	v, err := s.view(ctx, table, at)
	if err != nil {
		return nil, explain(err, "read", table)
	}
	if !name.Numbered {
		return v, nil
	}
	if _, editable := v.table.format.(tableformat.Editable); !editable {
		return nil, explain(errNotEditable, "change", table)
	}
	return numbered{v}, explain(v.table.discreet(v.List(ctx)), "read", table)
}

// numbered is a view whose files are listed, with the column [sql.RowNumber].
type numbered struct{ *view }

func (n numbered) Schema() *schema.Schema {
	s := n.view.Schema()
	s.Columns = append(s.Columns, schema.Column{Name: sql.RowNumber, Type: schema.TypeInt64})
	return s
}

func (n numbered) Scan(ctx context.Context, req *scan.Request) ([]row.BatchStream, error) {
	renamed := *req
	renamed.Columns = slices.Clone(req.Columns)
	for i, c := range req.Columns {
		if c.Name == sql.RowNumber {
			renamed.Columns[i].Name = field.PositionColumn
		}
	}
	return n.view.Scan(ctx, &renamed)
}

// Definition implements [sql.Lake].
func (s *statement) Definition(ctx context.Context, table string) (_ sql.Definition, err error) {
	if s.written, err = s.open(ctx, table, yt.PermissionWrite); err != nil {
		return sql.Definition{}, explain(err, "write to", table)
	}
	return sql.Definition{Schema: field.Schema(s.written.fields)}, nil
}

// Append implements [sql.Lake].
func (s *statement) Append(ctx context.Context, table string, rows sql.Rows) error {
	_, err := s.insert(ctx, table, s.written, field.Schema(s.written.fields), rows)
	return explain(err, "insert into", table)
}

// insert appends the rows of a query, which have these columns, and returns their files.
func (c caller) insert(ctx context.Context, name string, t *table, columns *schema.Schema, rows sql.Rows) ([]fileset.Written, error) {
	_, files, err := c.addRows(ctx, name, t, columns, sql.Spelling(), func(take func(row.Source) error) error {
		return rows(func(source row.BatchSource) error { return take(source) })
	})
	return files, err
}

// Patch implements [sql.Lake].
func (s *statement) Patch(ctx context.Context, table string, rows sql.Rows) error {
	v, err := s.view(ctx, table, tableformat.AsOf{})
	if err == nil && v.table.digest() != s.written.digest() { // the right to write was checked on the latter
		err = errRunAgain
	}
	if err == nil {
		_, err = s.editRows(ctx, table, v, func(edit tableformat.Edit, w *fileset.Writer) error {
			return rows(func(changes row.BatchSource) error {
				return (&patcher{view: v, edit: edit, writer: w, changes: changes}).run(ctx)
			})
		})
	}
	return explain(err, "change", table)
}

// Call implements [sql.Lake].
func (s *statement) Call(ctx context.Context, procedure string, arguments row.Row) ([]int64, error) {
	argument := func(name string) row.Value {
		v, _ := arguments.Get(name)
		return v
	}
	table, user := argument("table").Bytes(), command.Envelope{User: s.user}
	var olderThan time.Time
	if v := argument("older_than"); !v.IsNull() {
		olderThan = time.UnixMicro(v.Int64())
	}
	run := func(cmd command.Command) error {
		*cmd.Request() = user
		return s.Do(ctx, cmd)
	}
	switch procedure {
	case sql.RewriteDataFiles:
		cmd := &command.CompactLakeTable{Table: table}
		err := run(cmd)
		return []int64{int64(cmd.Result.RewrittenFiles), int64(cmd.Result.AddedFiles)}, err
	case sql.ExpireSnapshots:
		cmd := &command.ExpireLakeSnapshots{Table: table, OlderThan: olderThan, RetainLast: int(argument("retain_last").Int64())}
		err := run(cmd)
		return []int64{int64(cmd.Result.ExpiredSnapshots), int64(cmd.Result.RemovedFiles)}, err
	}
	cmd := &command.RemoveLakeOrphans{Table: table, OlderThan: olderThan, DryRun: argument("dry_run").Boolean()}
	err := run(cmd)
	return []int64{int64(cmd.Result.RemovedFiles)}, err
}
