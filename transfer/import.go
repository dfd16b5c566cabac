package transfer

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/client/wholetable"
	"github.com/miniyt/miniyt/internal/codec/datafile"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// ImportOptions are those of [Import].
type ImportOptions struct {
	FileOptions
	// Key, if set, makes a mounted dynamic table with these key columns. A repeated key is refused.
	Key []string
	// Overwrite replaces the rows and schema of a table that exists, and keeps its ACL, owner and account.
	// A dynamic table is replaced only by an import with the same Key.
	Overwrite bool
	// Append adds the rows to a static table if it exists, reading the file with that table's schema.
	Append bool
}

// Import makes a table of a file, with any missing parents, and returns the number of rows. If it
// fails, or ctx ends, nothing has changed. The options may be nil.
//
// The file is read twice, so anything but an [os.File] of a regular file is first copied to a temporary
// file. If r has a method Name, that gives the extension and the name for messages.
func Import(ctx context.Context, c miniyt.Client, r io.Reader, path ypath.Path, options *ImportOptions) (rows int64, err error) {
	name := "input"
	if named, ok := r.(interface{ Name() string }); ok {
		name = named.Name()
	}
	return importFile(ctx, c, path, options, func(o datafile.Options) (*datafile.File, error) {
		return datafile.Open(ctx, r, name, o)
	})
}

// ImportFiles is [Import] for the file of a name, all the files beneath a folder, or those of a pattern
// such as "logs/**/*.csv". The table has the columns of them all, and one for each key of the folders
// that are named key=value.
func ImportFiles(ctx context.Context, c miniyt.Client, name string, path ypath.Path, options *ImportOptions) (rows int64, err error) {
	return importFile(ctx, c, path, options, func(o datafile.Options) (*datafile.File, error) {
		return datafile.OpenNamed(ctx, datafile.Host{}, name, o)
	})
}

type opener func(datafile.Options) (*datafile.File, error)

func importFile(ctx context.Context, c miniyt.Client, path ypath.Path, options *ImportOptions, open opener) (rows int64, err error) {
	im := &importer{c: c, path: path, ImportOptions: ptr.Value(options)}
	if err := im.inspect(ctx); err != nil {
		return 0, err
	}
	file, err := open(datafile.Options(im.FileOptions))
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	s, err := im.tableSchema(*file.Schema())
	if err != nil {
		return 0, err
	}
	if im.extended != nil {
		if err := im.extended.check(file); err != nil {
			return 0, err
		}
	}
	stream := file.Rows(ctx)
	defer stream.Close()
	src := datafile.Named(wholetable.Without(stream, generatedColumns(s, len(im.Key) > 0)), &s)
	if len(im.Key) > 0 {
		err = staged(ctx, c, im.path, replaceIf(im.Overwrite), func(st *stage) error { return importDynamic(ctx, st, s, src) })
	} else {
		err = im.importStatic(ctx, s, src)
	}
	if err != nil {
		return 0, err
	}
	return stream.Count(), nil
}

type importer struct {
	ImportOptions
	c      miniyt.Client
	path   ypath.Path
	exists bool
	// extended is the table that rows are appended to, if it exists.
	extended *extendedTable
}

// inspect refuses what it can before the file is read.
func (im *importer) inspect(ctx context.Context) (err error) {
	if err := checkPlain(im.path); err != nil {
		return err
	}
	if im.Append && (im.Overwrite || len(im.Key) > 0) {
		return errs.Generic("An import that appends can neither overwrite nor have a key")
	}
	im.exists, err = im.c.NodeExists(ctx, im.path, nil)
	if err != nil || !im.exists {
		return err
	}
	if !im.Append && !im.Overwrite {
		return alreadyExists(im.path)
	}
	info, err := wholetable.Describe(ctx, im.c, im.path)
	if err != nil {
		return err
	}
	switch {
	case info.Type != yt.NodeTable:
		return errs.Generic("Node %s is a %s, and an import replaces or extends only a table", im.path, info.Type)
	case im.Append && info.Dynamic:
		return errs.Generic("Table %s is dynamic, and an import appends only to a static one", im.path)
	case info.Dynamic && (len(im.Key) == 0 || !slices.Equal(im.Key, info.Schema.KeyColumns())):
		return errs.Generic("Table %s is dynamic with the key %q, and only an import with that key can replace it; "+
			"to change its kind or key, remove it first", im.path, info.Schema.KeyColumns())
	case im.Append:
		im.extended = &extendedTable{columns: info.Schema, given: im.Schema}
		im.Schema = im.extended.readingSchema()
	}
	// A link stands for its table, which has the ACL.
	return im.c.GetNode(ctx, im.path.Attr("path"), &im.path, nil)
}

func (im *importer) tableSchema(found schema.Schema) (schema.Schema, error) {
	s := found
	if im.Schema != nil && im.Schema.IsStrict() {
		s = *im.Schema
		for _, c := range found.Columns {
			if s.Index(c.Name) < 0 {
				return s, errs.Generic("The file has a column %q, which the schema lacks", c.Name)
			}
		}
	}
	if len(im.Key) == 0 {
		return s, nil
	}
	var names []string
	for _, c := range s.Columns {
		names = append(names, c.Name)
	}
	for i, name := range im.Key {
		if !slices.Contains(names, name) || slices.Contains(im.Key[:i], name) {
			return s, errs.Generic("Key column %q is repeated, or is not among the columns %q", name, names)
		}
	}
	return s.SortedBy(im.Key...).WithUniqueKeys(), nil
}

func (im *importer) importStatic(ctx context.Context, s schema.Schema, rows row.Source) error {
	// The transaction outlives ctx, so that it can still be aborted.
	tx, err := im.c.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Abort() }() // after a commit it has nothing to do, and otherwise the first error says more
	// A table that exists keeps its node, and with it the ACL, the owner and the account.
	target := ypath.Rich{Path: im.path, Schema: &s}
	if !im.exists {
		if _, err := tx.CreateNode(ctx, im.path, yt.NodeTable, &yt.CreateNodeOptions{Recursive: true}); err != nil {
			return err
		}
	} else if im.Append {
		target = ypath.Rich{Path: im.path, Append: new(true)}
	}
	if err := writeStatic(ctx, tx.(client.Backed), target, rows); err != nil {
		return err
	}
	return tx.Commit()
}

func importDynamic(ctx context.Context, st *stage, s schema.Schema, rows row.Source) error {
	options := yt.CreateNodeOptions{Attributes: map[string]any{"schema": s, "dynamic": true}}
	if err := createNode(ctx, st.c, st.root, yt.NodeTable, options); err != nil {
		return err
	}
	if err := st.mount(ctx, "", yt.TabletMounted, nil); err != nil {
		return err
	}
	generated := generatedColumns(s, true)
	key := slices.DeleteFunc(s.KeyColumns(), func(name string) bool { return slices.Contains(generated, name) })
	return inBatches(rows, s, func(batch []any) error {
		if err := refuseRepeatedKeys(ctx, st, key, batch); err != nil {
			return err
		}
		return st.c.InsertRows(ctx, st.root, batch, nil)
	})
}

// refuseRepeatedKeys keeps a row from silently replacing an earlier one.
func refuseRepeatedKeys(ctx context.Context, st *stage, columns []string, batch []any) error {
	keyOf := func(r row.Row) (key row.Row, encoded []byte) {
		for _, name := range columns {
			v, _ := r.Get(name)
			key, encoded = append(key, row.Cell{Name: name, Value: v}), row.AppendKey(encoded, v)
		}
		return key, encoded
	}
	repeated := func(r row.Row) error {
		key, _ := keyOf(r)
		text, _ := yson.MarshalFormat(key, yson.FormatText)
		return errs.Generic("The key %.200s is repeated, and a dynamic table keeps one row for each; add a column to --key, or import without it", text)
	}
	keys, seen := make([]any, len(batch)), make(map[string]bool, len(batch))
	for i, r := range batch {
		key, encoded := keyOf(r.(row.Row))
		if seen[string(encoded)] {
			return repeated(key)
		}
		keys[i], seen[string(encoded)] = key, true
	}
	found, err := st.c.LookupRows(ctx, st.root, keys, nil)
	if err != nil {
		return err
	}
	defer found.Close()
	if !found.Next() {
		return found.Err()
	}
	var r row.Row
	return errors.Join(found.Scan(&r), repeated(r))
}
