package store

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/miniyt/miniyt/internal/base/stream"
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/store/disk"
)

// WarehouseDir is the folder of a data directory that holds the files of the lake.
const WarehouseDir = "warehouse"

// A backup starts with a stream of the files of the lake, numbered with their count. Each is the
// length of its name (2), its size (8), the name and the bytes. They come first so that a backup cut
// short between the two streams is no backup. Only a backup from before this stream existed lacks it.
var filesKind = disk.Kind{Magic: "miniytLK"}

// UnsavedMark is a file in a data directory that was restored from a backup of a release whose
// backups left out the files of the lake.
const UnsavedMark = "restored-without-lake"

type fileHeader struct {
	NameLength uint16
	Size       int64
}

// BackupFile is a file that a backup holds beside the store.
type BackupFile struct {
	// Name is where a restore puts it in the data directory: under [WarehouseDir], with slashes.
	Name string
	Size int64
	Open func() (io.ReadCloser, error)
}

// WithFiles returns a backup that holds files too. Closing it closes backup, and then calls release.
func WithFiles(backup io.ReadCloser, files []BackupFile, release func()) io.ReadCloser {
	return stream.Produce(func(w io.Writer) error {
		defer release()
		err := writeFiles(w, files)
		if err == nil {
			_, err = io.Copy(w, backup)
		}
		return errors.Join(err, backup.Close())
	})
}

func writeFiles(w io.Writer, files []BackupFile) error {
	stream := filesKind.NewStreamWriter(w, uint64(len(files)))
	buffer := bufio.NewWriterSize(stream, disk.BlockSize)
	for _, f := range files {
		if err := writeFile(buffer, f); err != nil {
			return fmt.Errorf("backing up %s: %w", f.Name, err)
		}
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	return stream.Close()
}

func writeFile(w io.Writer, f BackupFile) error {
	file, err := f.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	if err := binary.Write(w, binary.LittleEndian, fileHeader{uint16(len(f.Name)), f.Size}); err != nil {
		return err
	}
	if _, err := io.WriteString(w, f.Name); err != nil {
		return err
	}
	return copyExactly(w, file, f.Size)
}

// copyExactly does not report a short source as [io.EOF], which a reader of the copy would take for its end.
func copyExactly(w io.Writer, r io.Reader, size int64) error {
	_, err := io.CopyN(w, r, size)
	if err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	return err
}

func startsWithFiles(backup *bufio.Reader) bool {
	magic, _ := backup.Peek(len(filesKind.Magic)) // the next read reports a failure
	return string(magic) == filesKind.Magic
}

// markUnsaved leaves word for the lake, which could not otherwise tell lost tables from empty ones.
func (g *commitLog) markUnsaved() error {
	mark := filepath.Join(g.dir, UnsavedMark)
	if err := vfs.WriteFile(g.fs, mark, func(io.Writer) error { return nil }); err != nil {
		return err
	}
	return g.fs.SyncDir(g.dir)
}

func (g *commitLog) restoreFiles(stream io.Reader, count uint64) error {
	// Files that are there would become rows of the restored tables.
	names, err := g.fs.List(filepath.Join(g.dir, WarehouseDir))
	if len(names) > 0 && count > 0 {
		return errors.New("it already holds a warehouse")
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	folders := map[string]bool{}
	for range count {
		path, err := g.restoreFile(stream)
		if err != nil {
			return err
		}
		folders[filepath.Dir(path)] = true
	}
	for folder := range folders {
		if err := g.fs.SyncDir(folder); err != nil {
			return err
		}
	}
	_, err = io.Copy(io.Discard, stream) // its end
	return err
}

func (g *commitLog) restoreFile(stream io.Reader) (path string, err error) {
	var header fileHeader
	if err := binary.Read(stream, binary.LittleEndian, &header); err != nil {
		return "", err
	}
	name := make([]byte, header.NameLength)
	if _, err := io.ReadFull(stream, name); err != nil {
		return "", err
	}
	inside, ok := strings.CutPrefix(string(name), WarehouseDir+"/")
	if !ok || !filepath.IsLocal(inside) {
		return "", fmt.Errorf("the backup has a file %.256q, which cannot lie in a warehouse", name)
	}
	path = filepath.Join(g.dir, WarehouseDir, inside)
	if err := vfs.MkdirAll(g.fs, filepath.Dir(path)); err != nil {
		return "", err
	}
	return path, vfs.WriteFile(g.fs, path, func(w io.Writer) error { return copyExactly(w, stream, header.Size) })
}
