package s3

import (
	"io"
	"io/fs"
	"path"
	"sync"
)

// FS returns the folder as a file system for one query. It remembers what it has listed, so that matching
// a pattern takes a request for each directory, and not for each file. Its files are [io.ReaderAt]s.
func (f Folder) FS() fs.StatFS { return &folderFS{folder: f} }

type folderFS struct {
	folder Folder
	seen   sync.Map // of fs.FileInfo, by name
}

func (s *folderFS) Stat(name string) (fs.FileInfo, error) {
	if info, ok := s.seen.Load(name); ok {
		return info.(fs.FileInfo), nil
	}
	info, err := s.folder.dir().Stat(name)
	if err == nil {
		s.seen.Store(name, info)
	}
	return info, err
}

func (s *folderFS) Open(name string) (fs.File, error) {
	info, err := s.Stat(name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return s.openDir(name, info)
	}
	d := s.folder.dir()
	f, err := d.bucket.open(d.ctx, d.key(name), d.note)
	if err != nil {
		return nil, err
	}
	if f.size != info.Size() { // a query opens a file twice, and trusts the first size
		_ = f.Close() // it cannot fail
		return nil, errChanged
	}
	return openFile{f, info}, nil
}

func (s *folderFS) openDir(name string, info fs.FileInfo) (fs.File, error) {
	entries, err := s.folder.dir().List(name)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		info, _ := entry.Info() // it came with the listing
		if _, known := s.seen.Load(path.Join(name, entry.Name())); !known || info.IsDir() {
			s.seen.Store(path.Join(name, entry.Name()), info) // some tools mark a directory by an empty object of its name
		}
	}
	return &openDir{info, entries}, nil
}

type openFile struct {
	*file
	info fs.FileInfo
}

func (f openFile) Seek(offset int64, whence int) (int64, error) { return f.cursor.Seek(offset, whence) }

func (f openFile) Stat() (fs.FileInfo, error) { return f.info, nil }

// openDir implements [fs.ReadDirFile].
type openDir struct {
	info    fs.FileInfo
	entries []fs.DirEntry
}

func (d *openDir) Stat() (fs.FileInfo, error) { return d.info, nil }
func (d *openDir) Read([]byte) (int, error)   { return 0, fs.ErrInvalid }
func (d *openDir) Close() error               { return nil }

func (d *openDir) ReadDir(n int) (entries []fs.DirEntry, _ error) {
	if n > 0 && len(d.entries) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(d.entries) {
		n = len(d.entries)
	}
	entries, d.entries = d.entries[:n], d.entries[n:]
	return entries, nil
}
