package spill

import (
	"io/fs"
	"sync"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/vfs"
)

// File is a scratch file of blocks, made on the first write. It is safe for concurrent use.
type File struct {
	account *Account

	mu     sync.Mutex
	file   vfs.TempFile
	size   int64
	closed bool
}

// Extent is the place of a block in a [File].
type Extent struct{ offset, size int64 }

// File returns an empty file for what the account cannot hold.
func (a *Account) File() *File { return &File{account: a} }

// Append writes a block.
func (f *File) Append(block []byte) (Extent, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var err error
	switch {
	case !f.account.CanSpill():
		return Extent{}, f.account.Exceeded()
	case f.closed:
		err = fs.ErrClosed
	case f.file == nil:
		f.file, err = f.account.space.Scratch.Create()
	}
	if err == nil {
		_, err = f.file.Write(block)
	}
	if err != nil {
		return Extent{}, errs.Generic("%s failed to spill to disk: %w", f.account.name, err)
	}
	extent := Extent{offset: f.size, size: int64(len(block))}
	f.size += extent.size
	return extent, nil
}

// Read returns a block that Append wrote.
func (f *File) Read(e Extent) ([]byte, error) {
	block := make([]byte, e.size)
	if n, err := f.file.ReadAt(block, e.offset); n < len(block) {
		return nil, errs.Generic("%s failed to read back spilled data: %w", f.account.name, err)
	}
	return block, nil
}

// Close removes the file. It may be called again.
func (f *File) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	wasOpen := f.file != nil && !f.closed
	f.closed = true
	if !wasOpen {
		return nil
	}
	return f.file.Close()
}
