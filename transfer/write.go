package transfer

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/codec/datafile"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sqlfiles"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

// WriteFiles lets COPY write files beneath a directory, as in COPY people TO 'people.parquet'. Every user
// of the instance can then make and replace those files, and no others.
func WriteFiles(dir string) miniyt.Option {
	return engine.OptionFunc(func(c *engine.Config) error {
		roots, err := datafile.Within(dir)
		if err != nil {
			return errs.Generic("Cannot let queries write files: %w", err)
		}
		c.WritableDirs = roots
		c.SQLFiles = func(file *ast.File, columns *schema.Schema, rows row.Source) error {
			write, err := sqlfiles.Writer(datafile.Output{}, file, columns, rows)
			if err != nil {
				return err
			}
			if err := writeBeneath(roots[0], file.Name, write); err != nil {
				return errs.Generic("Cannot write %.256q: %w", file.Name, err)
			}
			return nil
		}
		return nil
	})
}

// writeBeneath makes a file appear complete or not at all.
func writeBeneath(dir, name string, write func(io.Writer) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if local, err := filepath.Rel(dir, name); err == nil {
		name = local
	}
	partial := name + ".partial-" + rand.Text()[:8]
	file, err := root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, root.Remove(partial))
	}
	return root.Rename(partial, name)
}

// createNode is CreateNode for any table. The command refuses a column whose name starts with "@", so a table
// with one gets its schema afterwards.
func createNode(ctx context.Context, c yt.Client, path ypath.Path, kind yt.NodeType, options yt.CreateNodeOptions) error {
	var table struct {
		Schema  schema.Schema `yson:"schema"`
		Dynamic bool          `yson:"dynamic"`
	}
	reserved := func(c schema.Column) bool { return strings.HasPrefix(c.Name, "@") }
	if kind != yt.NodeTable || rowcodec.Convert(options.Attributes, &table) != nil || !slices.ContainsFunc(table.Schema.Columns, reserved) {
		_, err := c.CreateNode(ctx, path, kind, &options)
		return err
	}
	var shards struct {
		PivotKeys   any  `yson:"pivot_keys"`
		TabletCount *int `yson:"tablet_count"`
	}
	if err := rowcodec.Convert(options.Attributes, &shards); err != nil {
		return err
	}
	options.Attributes = maps.Clone(options.Attributes)
	for _, name := range []string{"schema", "dynamic", "pivot_keys", "tablet_count"} {
		delete(options.Attributes, name)
	}
	if _, err := c.CreateNode(ctx, path, kind, &options); err != nil {
		return err
	}
	if err := c.AlterTable(ctx, path, &yt.AlterTableOptions{Schema: &table.Schema, Dynamic: &table.Dynamic}); err != nil {
		return err
	}
	if shards.PivotKeys == nil && shards.TabletCount == nil {
		return nil
	}
	return c.ReshardTable(ctx, path, &yt.ReshardTableOptions{PivotKeys: shards.PivotKeys, TabletCount: shards.TabletCount})
}
