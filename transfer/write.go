package transfer

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/codec/datafile"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sqlfiles"
	"github.com/miniyt/miniyt/yt/schema"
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
