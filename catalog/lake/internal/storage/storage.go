// Package storage is what the lake needs of a place that keeps files. Packages disk and s3 are such
// places. Names have slashes, and never lead out of their folder.
package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"sync"
)

// ErrForeign reports a change that a fork may not make.
var ErrForeign = errors.New("a fork cannot change the files of its parent")

// ErrUncertain reports a write that may or may not have been made, as when no answer to it came.
var ErrUncertain = errors.New("it is not known whether the write was made")

// Folder is the place of one table's files, which need not exist yet.
type Folder interface {
	// URI returns its address.
	URI() string
	// WithContext returns the folder with calls that end with ctx, as do those of what it opens.
	WithContext(ctx context.Context) Folder
	// ReadOnly reports whether it is that of a fork's parent.
	ReadOnly() bool
	// Lock returns the lock that orders this process's commits to it with its listings and its erasure.
	Lock() *sync.RWMutex

	// Open opens it, or fails with [fs.ErrNotExist]. Make opens it for writing, and creates it if need be.
	Open() (Dir, error)
	Make() (Dir, error)
	// View calls fn on the open folder, in which every append is whole and no commit is under way. It
	// does nothing if there is no folder.
	View(fn func(Dir) error) error
	// OpenFile is [Dir.OpenRegular] with no need to keep the folder open.
	OpenFile(name string) (File, int64, error)

	// Recover settles the appends that a crash cut short. It first passes the id of each that had not
	// committed its stage to collect, if that is not nil, to remove what it had put elsewhere.
	Recover(collect func(dir Dir, id string) error) error
}

// Dir is an open folder.
//
// In object storage each call is a request or several, and a directory exists only while it has files.
// Once a request has failed for good, so does every later call, and the View around them. So nothing
// is removed, or taken for absent, on the strength of an answer that never came.
type Dir interface {
	io.Closer
	// Has reports whether anything has this name.
	Has(name string) bool
	// Stat describes a file or a directory. It costs nothing for the file that a walk is visiting.
	Stat(name string) (fs.FileInfo, error)
	// List returns the entries of a directory, by name. The Info of a file has its size and its time.
	List(dir string) ([]fs.DirEntry, error)
	// Walk visits each file beneath a directory that is not [Hidden] or empty, in order of names.
	Walk(dir string, visit func(name string, size int64) error) error
	// Survey is Walk of the whole folder, and also tells of the hidden names that it passes over, perhaps
	// more than once. It costs no more.
	Survey(visit func(name string, size int64) error, hidden func(name string)) error
	// WalkAll visits every file, less those of the appends under way.
	WalkAll(visit func(name string, size int64) error) error
	// OpenRegular opens a file for reading, and returns its size.
	OpenRegular(name string) (File, int64, error)

	// Stage starts an append.
	Stage() (Stage, error)
	// WriteNew creates a small file, and its directory. The name is durable after SyncDir.
	WriteNew(name string, data []byte) error
	// SyncDir makes the names in a directory durable.
	SyncDir(dir string) error
	// Link gives a file a second name at once, or fails with [fs.ErrExist] if that is taken, by
	// whatever process. It is the conditional write that a table's log commits by. After
	// [ErrUncertain] the name may be there.
	Link(from, to string) error
	// Rename puts a file in the place of any other, at once.
	Rename(from, to string) error
	// Remove removes a file.
	Remove(name string) error
}

// File is a file that is open for reading.
type File interface {
	io.ReadCloser
	io.ReaderAt
}

// Stage holds the files of one append, unseen, until they are committed together. The caller of
// Commit or Move holds the folder's lock.
type Stage interface {
	// ID is unique, fit for a file name, and ascending with time.
	ID() string
	// Create opens a new file that is to become target.
	Create(target string) (Output, error)
	// Commit makes all the files visible or, also after a crash, none.
	Commit() error
	// Move puts the files in place one by one, for a table whose log says which files count.
	Move() error
	// Discard removes what has not been committed.
	Discard() error
}

// Output is a file of a stage. A writer may go back to change its header.
type Output interface {
	io.WriteSeeker
	io.WriterAt
	io.ReaderAt
	// Finish makes the file durable, and closes it. Close gives it up.
	Finish() error
	io.Closer
}

// Hidden reports whether readers pass over a file or folder of this name.
func Hidden(name string) bool { return name[0] == '_' || name[0] == '.' }

// NoteHidden returns the test by which [Dir.Survey] passes over a name, which has its directory.
func NoteHidden(note func(name string)) func(name string) bool {
	return func(name string) bool {
		hidden := Hidden(path.Base(name))
		if hidden {
			note(name)
		}
		return hidden
	}
}

// UnlessEmpty returns a visitor for a walk that passes over empty files.
func UnlessEmpty(visit func(name string, size int64) error) func(string, int64) error {
	return func(name string, size int64) error {
		if size == 0 {
			return nil
		}
		return visit(name, size)
	}
}
