package crashtest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/internal/store/disk"
	"github.com/miniyt/miniyt/internal/store/journal"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

var (
	checkpointKind = disk.Kind{Magic: "miniytCP", Suffix: ".checkpoint"}
	backupKind     = disk.Kind{Magic: "miniytBK"}
)

// FuzzStoredData replaces a piece of the fixture's checkpoint or a record of its journal, under sound
// checksums. Opening it, or restoring it as a backup, may fail but must not panic or hang, and nor
// must reading what does open.
func FuzzStoredData(f *testing.F) {
	fixture := loadFixture(f)
	for i, piece := range fixture.pieces {
		if i%16 == 0 || len(piece) <= pieceSize && bytes.Contains(piece, []byte("dynamic.")) {
			f.Add(uint8(i), piece)
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, piece []byte) {
		var backup bytes.Buffer
		check(t, writeStream(backupKind, uint64(which%2), piece)(&backup))
		restored := vfs.NewMem()
		if store.Restore(store.Options{Dir: dataDir, FS: restored}, &backup) == nil {
			openAndRead(t.Context(), restored)
		}
		openAndRead(t.Context(), fixture.with(t, int(which)%len(fixture.pieces), piece))
	})
}

func openAndRead(ctx context.Context, image *vfs.Mem) {
	e, err := open(image, 0)
	if err != nil {
		return
	}
	c := client.New(e, "")
	readTree(ctx, c, "//tmp", 3)
	_, _ = c.ListOperations(ctx, nil)
	e.Clock().Advance(time.Hour)
	_ = e.Close()
}

// readTree tries every kind of read on every node, since streams are decoded outside any recover.
func readTree(ctx context.Context, c yt.Client, path ypath.Path, depth int) {
	drain := func(rows yt.TableReader, err error) {
		if err == nil {
			for n := 0; n < 100 && rows.Next(); n++ {
				_ = rows.Scan(new(any))
			}
			_ = rows.Close()
		}
	}
	drain(c.ReadTable(ctx, path, nil))
	drain(c.SelectRows(ctx, "* FROM ["+string(path)+"]", nil))
	if file, err := c.ReadFile(ctx, path, nil); err == nil {
		_, _ = io.CopyN(io.Discard, file, 1<<20)
		_ = file.Close()
	}
	var children []string
	if depth > 0 && c.ListNode(ctx, path, &children, nil) == nil {
		for _, name := range children {
			readTree(ctx, c, path.Child(name), depth-1)
		}
	}
}

const pieceSize = 1 << 10

// fixturePieces is the newest fixture, with its checkpoint and journal taken out of their framing.
type fixturePieces struct {
	blobs       *vfs.Mem
	position    uint64   // of the checkpoint
	pieces      [][]byte // of the checkpoint, and then the records
	firstRecord int      // among the pieces
}

func loadFixture(t testing.TB) *fixturePieces {
	p := &fixturePieces{blobs: vfs.NewMem()}
	fixture := filepath.Join("testdata", fmt.Sprint("v", disk.Version))
	check(t, vfs.MkdirAll(p.blobs, dataDir+"/blobs"))
	check(t, fs.WalkDir(os.DirFS(fixture), dataDir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(fixture, name))
		check(t, err)
		switch filepath.Ext(name) {
		case checkpointKind.Suffix:
			var stream io.Reader
			stream, p.position, err = checkpointKind.NewStreamReader(bytes.NewReader(data), name)
			check(t, err)
			data, err = io.ReadAll(stream)
			p.pieces = slices.Collect(slices.Chunk(data, pieceSize))
		case ".blob":
			err = vfs.WriteAtomic(p.blobs, name, func(w io.Writer) error {
				_, err := w.Write(data)
				return err
			})
		}
		return err
	}))
	p.firstRecord = len(p.pieces)
	_, err := (&journal.Recovery{FS: vfs.OS{}, Dir: filepath.Join(fixture, dataDir), After: p.position, Apply: func(record []byte) error {
		p.pieces = append(p.pieces, bytes.Clone(record))
		return nil
	}}).Read()
	check(t, err)
	return p
}

// with returns a data directory in which one piece is another.
func (p *fixturePieces) with(t testing.TB, i int, piece []byte) *vfs.Mem {
	image, pieces := p.blobs.Crash(rand.New(rand.NewPCG(0, 0)), 1), slices.Clone(p.pieces)
	pieces[i] = piece
	name := filepath.Join(dataDir, checkpointKind.Name(p.position))
	check(t, vfs.WriteAtomic(image, name, writeStream(checkpointKind, p.position, slices.Concat(pieces[:p.firstRecord]...))))
	check(t, journal.Create(image, dataDir, p.position+1))
	recovery := &journal.Recovery{FS: image, Dir: dataDir, After: p.position}
	_, err := recovery.Read()
	check(t, err)
	j, err := recovery.Resume()
	check(t, err)
	last := p.position
	for _, record := range pieces[p.firstRecord:] {
		if len(record) > 0 {
			last, err = j.Append(record)
			check(t, err)
		}
	}
	check(t, j.Wait(last))
	check(t, j.Close())
	return image
}

func writeStream(kind disk.Kind, number uint64, content []byte) func(io.Writer) error {
	return func(out io.Writer) error {
		w := kind.NewStreamWriter(out, number)
		if _, err := w.Write(content); err != nil {
			return err
		}
		return w.Close()
	}
}
