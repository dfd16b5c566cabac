// Package warehouse is the seam between the catalog, which keeps metadata in Cypress, and the
// opt-in package that keeps the tables' files.
package warehouse

import (
	"context"
	"strings"

	"github.com/miniyt/miniyt/yt/ypath"
)

// TempPrefix starts the name of a warehouse in the temporary directory.
const TempPrefix = "miniyt-lake-"

// Register is the node where the lake keeps its own record of the tables' folders.
const Register ypath.Path = "//sys/lake"

// Folder is where a table's files lie.
type Folder struct {
	// Root is the URI of a registered location, or "" for the warehouse, which may move.
	Root string `yson:"root,omitempty"`
	// Path is below Root, with slashes, and has no empty, "." or ".." part.
	Path string `yson:"path"`
}

// NoURI stands for the warehouse of a catalog that has no files.
const NoURI = "warehouse://"

// URI returns the address of the folder, given that of the warehouse.
func (f Folder) URI(warehouse string) string {
	if f.Root != "" {
		warehouse = f.Root
	}
	return strings.TrimSuffix(warehouse, "/") + "/" + f.Path
}

// Site is where an instance keeps files. The zero value is an instance that keeps none.
type Site struct {
	// URI is the address of the warehouse.
	URI string `yson:"uri"`
	// Home, in a fork, is the Root of the folders that would have gone into the parent's warehouse.
	Home string `yson:"home,omitempty"`
}

// Files is the data side of a catalog.
type Files interface {
	// Site returns where the files are.
	Site(ctx context.Context) (Site, error)
	// URI returns where the folder is, which a restore may have changed, or "" if its definition says so.
	URI(ctx context.Context, folder Folder) (string, error)
	// HasData reports whether the folder holds a data file.
	HasData(ctx context.Context, folder Folder) (bool, error)
	// Sweep erases the folders of the MANAGED tables whose deletion has been committed. It fails only
	// if the given folder is one that resists.
	Sweep(ctx context.Context, folder Folder) error
	// Redefine writes the committed definition of an Iceberg table to its metadata.
	Redefine(ctx context.Context, database, table string) error
}

// NoFiles is the data side of a catalog that keeps only metadata.
type NoFiles struct{}

// Site implements [Files].
func (NoFiles) Site(context.Context) (Site, error) { return Site{}, nil }

// URI implements [Files].
func (NoFiles) URI(context.Context, Folder) (string, error) { return "", nil }

// HasData implements [Files].
func (NoFiles) HasData(context.Context, Folder) (bool, error) { return false, nil }

// Sweep implements [Files].
func (NoFiles) Sweep(context.Context, Folder) error { return nil }

// Redefine implements [Files].
func (NoFiles) Redefine(context.Context, string, string) error { return nil }

// Settings are what the options of a catalog set.
type Settings struct {
	Root  string // in Cypress
	Files Files
}

// Option changes Settings. Other packages can pass one on, but only this module can make one.
type Option interface{ apply(*Settings) }

// OptionFunc adapts a function to [Option].
type OptionFunc func(*Settings)

func (f OptionFunc) apply(s *Settings) { f(s) }

// Apply changes s by one option. A nil option changes nothing.
func (s *Settings) Apply(option Option) {
	if option != nil {
		option.apply(s)
	}
}

// WithFiles gives a catalog its data side.
func WithFiles(files Files) Option { return OptionFunc(func(s *Settings) { s.Files = files }) }
