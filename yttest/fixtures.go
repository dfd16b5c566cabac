package yttest

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"reflect"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/internal/fake/fixture"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// Fixture fills a cluster before a test sees it. Fixtures run in order, as root, meet no faults and
// leave no log. Those of this package create missing parents and replace what is in their way,
// except that a map merges into a map node.
type Fixture func(ctx context.Context, c miniyt.Client) error

func (f Fixture) apply(s *settings) { s.fixtures = append(s.fixtures, f) }

// Document puts a YSON document at path. Attributes go on their nodes, and the attribute type makes
// a table of a list of rows, a file of a string, a link of a path, or a document node of anything:
//
//	{
//		limit = 10;
//		users = <type=table; dynamic=%true; schema=[...]> [{id=1; name=first}];
//		notes = <type=file> "text";
//	}
//
// A dynamic table is left mounted, and the attribute sorted_by sorts the rows of a static one.
func Document(path ypath.Path, text string) Fixture {
	return func(ctx context.Context, c miniyt.Client) error {
		return fixture.Load(ctx, c, path, yson.RawValue(text))
	}
}

// JSON is [Document] in JSON, which spells attributes as {"$attributes": {...}, "$value": ...}.
func JSON(path ypath.Path, text string) Fixture {
	return func(ctx context.Context, c miniyt.Client) error { return fixture.LoadJSON(ctx, c, path, []byte(text)) }
}

// Value is [Document] for the YSON form of a Go value.
func Value(path ypath.Path, value any) Fixture {
	return func(ctx context.Context, c miniyt.Client) error {
		document, err := yson.MarshalFormat(value, yson.FormatBinary)
		if err != nil {
			return err
		}
		return fixture.Load(ctx, c, path, document)
	}
}

// File puts a file at path.
func File(path ypath.Path, content []byte) Fixture {
	return func(ctx context.Context, c miniyt.Client) error {
		return fixture.LoadFile(ctx, c, path, nil, bytes.NewReader(content))
	}
}

// StaticTable puts a static table at path, with the schema of the struct T. If T has key fields, the
// rows are sorted by them.
func StaticTable[T any](path ypath.Path, rows ...T) Fixture { return table(path, rows, false) }

// DynamicTable puts a mounted dynamic table at path, as [miniyt.EnsureTable] makes one for the struct T.
// It is sorted if T has key fields, and else ordered.
func DynamicTable[T any](path ypath.Path, rows ...T) Fixture { return table(path, rows, true) }

func table[T any](path ypath.Path, rows []T, dynamic bool) Fixture {
	return func(ctx context.Context, c miniyt.Client) error {
		s, err := rowcodec.NewSchema(reflect.TypeFor[T]())
		if err != nil {
			return err
		}
		wanted := map[string]any{"schema": s, "dynamic": dynamic}
		if dynamic {
			wanted["enable_dynamic_store_read"] = true
		}
		if !dynamic && s.KeyCount() > 0 {
			wanted["sorted_by"] = s.KeyColumns()
		}
		attributes := fixture.Attributes{}
		for name, value := range wanted {
			if attributes[name], err = yson.Marshal(value); err != nil {
				return err
			}
		}
		codec := rowcodec.NewCodec(reflect.TypeFor[T](), &s)
		return fixture.LoadTable(ctx, c, path, attributes, rowcodec.TypedSource(codec, rows))
	}
}

// Users creates users, for [miniyt.Client.As] and [Tokens].
func Users(names ...string) Fixture {
	return func(ctx context.Context, c miniyt.Client) error {
		for _, name := range names {
			if _, err := c.CreateObject(ctx, yt.NodeUser, &yt.CreateObjectOptions{Attributes: map[string]any{"name": name}}); err != nil {
				return err
			}
		}
		return nil
	}
}

// FS loads a tree in the layout of upstream's local Cypress directory. Its top is the root of
// Cypress, and a directory is a map node, with the attributes of its file .meta, if any. Beside each
// other file NAME, NAME.meta says in YSON what it is:
//
//	{type=table; format=json; attributes={sorted_by=[id]}}
//	{type=file}
//
// Other names that start with a dot are skipped.
func FS(fsys fs.FS) Fixture {
	return func(ctx context.Context, c miniyt.Client) error { return fixture.LoadFS(ctx, c, fsys) }
}

// Dir is [FS] for a directory.
func Dir(path string) Fixture { return FS(os.DirFS(path)) }
