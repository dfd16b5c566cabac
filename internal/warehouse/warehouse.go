// Package warehouse is the seam between the catalog, which keeps metadata in Cypress, and the
// opt-in package that keeps the tables' files.
package warehouse

import (
	"context"
	"strings"
)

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

// Files is the data side of a catalog.
type Files interface {
	// URI returns the address of the warehouse.
	URI() string
	// HasData reports whether the folder holds a data file.
	HasData(ctx context.Context, folder Folder) (bool, error)
	// Sweep erases the folders of the MANAGED tables whose deletion has been committed.
	Sweep(ctx context.Context) error
}

// Settings are what the options of a catalog set.
type Settings struct {
	Root  string // in Cypress
	Files Files  // nil where only metadata is kept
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
