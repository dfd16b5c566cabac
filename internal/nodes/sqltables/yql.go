package sqltables

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/nodes"
	"github.com/miniyt/miniyt/internal/nodes/table"
	"github.com/miniyt/miniyt/internal/query/exec"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/internal/query/yql"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// RunYQL runs a script as a user. It fills in the host, the time and the options of the request. What the script
// writes is in one transaction. If there is one, tx gets it, after a failure or a panic too, for the caller to end.
func RunYQL(ctx context.Context, config *Config, user string, tx *guid.GUID, r yql.Request) error {
	h := &yqlHost{config: config, caller: tree.Request{User: user}}
	defer h.close()
	defer func() { *tx = h.caller.Transaction }()
	if err := h.Commit(ctx); err != nil {
		return err
	}
	r.Host, r.Now = h, config.Store.Clock().Now()
	r.Options = exec.Options{Budget: config.Budget, Scratch: config.Store.Scratch()}
	return yql.Run(ctx, r)
}

// yqlHost implements [yql.Host].
type yqlHost struct {
	config *Config
	caller tree.Request // in the script's transaction, from its first write on
	// committed is the snapshot of the last commit, and current that of the table being written.
	committed, current *Target
	kept               []*Target // are closed only at the end
}

func (h *yqlHost) release() {
	for _, t := range []*Target{h.committed, h.current} {
		if t != nil && !slices.Contains(h.kept, t) {
			t.Close()
		}
	}
	h.committed, h.current = nil, nil
}

func (h *yqlHost) close() {
	h.release()
	for _, t := range h.kept {
		t.Close()
	}
}

func (h *yqlHost) snapshot(ctx context.Context) (*Target, error) {
	t := &Target{Source: Source{config: h.config, caller: h.caller}}
	if err := t.begin(ctx, nil, false); err != nil {
		return nil, err
	}
	return t, nil
}

func (h *yqlHost) Commit(ctx context.Context) (err error) {
	h.release()
	h.committed, err = h.snapshot(ctx)
	return err
}

func (h *yqlHost) CheckCluster(name string) error { return nodes.CheckLocal(h.committed.session, name) }

func (h *yqlHost) Committed() yql.Snapshot { return yqlSnapshot{h.committed} }

func (h *yqlHost) Keep() yql.Snapshot {
	if !slices.Contains(h.kept, h.committed) {
		h.kept = append(h.kept, h.committed)
	}
	return h.Committed()
}

// yqlSnapshot implements [yql.Snapshot].
type yqlSnapshot struct{ source *Target }

func (s yqlSnapshot) List(folder, suffix string) ([]string, error) {
	session := s.source.session
	names, err := s.source.keys(folder)
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool {
		n, err := session.Resolve(string(ypath.Path(folder).ChildKey(name)) + suffix)
		return err != nil || !isTable(session, n) || holdsIndex(session, n)
	}), err
}

func (s yqlSnapshot) Open(ctx context.Context, given string, sample int) (*yql.Table, error) {
	source := s.source
	rows, err := source.Open(ctx, sql.Name{Path: given})
	if err != nil {
		return nil, err
	}
	path, err := ypath.Parse(given)
	if err != nil {
		return nil, err
	}
	t, err := table.Resolve(source.session, *path, tree.Read)
	if err != nil {
		return nil, err
	}
	if t.Dynamic {
		return &yql.Table{Rows: rows, Declared: withoutAdded(rows, t.Schema), Dynamic: true}, nil
	}
	selection, err := t.Select(source.config.Tables.Cache(), *path)
	if err != nil {
		return nil, err
	}
	opened := &yql.Table{Rows: rows, Declared: selection.Schema()}
	if t.Strong {
		return opened, nil
	}
	opened.Declared = &schema.Schema{Strict: new(false)}
	first := selection.Open(ctx, static.Control{})
	defer first.Close()
	opened.Sampled, err = typecheck.InferColumns(opened.Declared, &firstRows{first, sample})
	return opened, err
}

// withoutAdded returns the columns of a dynamic table that its own schema has.
func withoutAdded(rows scan.Table, own *schema.Schema) *schema.Schema {
	added := func(c schema.Column) bool { return own.Index(c.Name) < 0 }
	return &schema.Schema{Columns: slices.DeleteFunc(slices.Clone(rows.Schema().Columns), added)}
}

// firstRows ends after so many records.
type firstRows struct {
	row.Source
	left int
}

func (r *firstRows) Next() (*row.Record, error) {
	if r.left == 0 {
		return nil, io.EOF
	}
	r.left--
	return r.Source.Next()
}

// change edits the tree in the script's transaction, which it starts if need be.
func (h *yqlHost) change(edit func(*tree.Session) error) error {
	if h.caller.Transaction.IsZero() {
		var id guid.GUID
		err := h.config.Tree.Write(h.caller, func(s *tree.Session) (err error) {
			id, err = s.StartTransaction(tree.TransactionOptions{NoLease: true, Transient: true, Attributes: map[string]any{"title": "YQL"}})
			return err
		})
		if err != nil {
			return err
		}
		h.caller.Transaction = id
	}
	return h.config.Tree.Write(h.caller, edit)
}

func (h *yqlHost) Target(ctx context.Context, path string) (_ *yql.Table, err error) {
	if h.current != nil {
		h.current.Close()
	}
	if h.current, err = h.snapshot(ctx); err != nil {
		return nil, err
	}
	t, err := resolve(h.current.session, path, tree.Write)
	if errors.Is(err, yterrors.CodeResolveError) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &yql.Table{Declared: t.Schema, Dynamic: t.Dynamic, Empty: !t.Dynamic && t.Chunks.Stats().Rows == 0}, nil
}

func (h *yqlHost) Claim(ctx context.Context, path string) (_ *yql.Table, err error) {
	err = h.change(func(s *tree.Session) error {
		_, err := s.LockPath(path, yt.LockExclusive, nil)
		return err
	})
	if err != nil {
		return nil, err
	}
	t, err := h.Target(ctx, path) // it is there, since it is locked
	if err != nil {
		return nil, err
	}
	t.Rows, err = h.current.Open(ctx, sql.Name{Path: path})
	return t, err
}

func (h *yqlHost) Drop(path string) error {
	return h.change(func(s *tree.Session) error {
		_, err := resolve(s, path, tree.Remove)
		if errors.Is(err, yterrors.CodeResolveError) {
			return nil
		}
		if err != nil {
			return err
		}
		return s.Remove(path, nil)
	})
}

func (h *yqlHost) Write(ctx context.Context, w yql.Write, rows row.BatchSource) error {
	if err := h.change(func(s *tree.Session) error { return prepare(s, w) }); err != nil {
		return err
	}
	path := ypath.Rich{Path: ypath.Path(w.Path), Schema: w.Schema, Append: new(w.Schema == nil)}
	cmd := &command.WriteTable{Path: command.PathOf(path)}
	*cmd.Request() = command.Envelope{User: h.caller.User, Rows: storedRows{h.current.limited(rows)}}
	command.SetGroup(cmd, optionsOf(h.caller.Transaction))
	return h.config.Driver.Do(ctx, cmd)
}

// prepare makes the table of a write if there is none, and sets when it expires.
func prepare(s *tree.Session, w yql.Write) error {
	n, err := s.Resolve(w.Path)
	if errors.Is(err, yterrors.CodeResolveError) {
		if _, err = s.Create(w.Path, string(yt.NodeTable), &yt.CreateNodeOptions{Recursive: true}); err == nil {
			n, err = s.Resolve(w.Path)
		}
	}
	if err == nil {
		err = s.Authorize(n, tree.Write)
	}
	if err == nil && w.Truncate {
		err = setDefinition(s, n, sql.Definition{})
	}
	set := func(name string, value any) error {
		raw, err := yson.Marshal(value)
		if err != nil {
			return err
		}
		return s.Set(string(ypath.Path(w.Path).Attr(name)), raw, &yt.SetNodeOptions{})
	}
	switch {
	case err != nil:
		return err
	case !w.ExpiresAt.IsZero():
		return set("expiration_time", yson.Time(w.ExpiresAt))
	case w.ExpiresAfter != 0:
		return set("expiration_timeout", w.ExpiresAfter.Milliseconds())
	}
	return nil
}

// storedRows are spelt as tables store them.
type storedRows struct{ row.BatchSource }

// TypeOptions tells the writer so.
func (storedRows) TypeOptions() typecheck.Options { return typecheck.Stored() }
