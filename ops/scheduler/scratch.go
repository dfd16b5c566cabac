package scheduler

import (
	"os"

	"github.com/miniyt/miniyt/internal/base/vfs"
)

// systemScratch spills to the system's temporary directory, for an instance that has none of its own.
type systemScratch struct{}

type systemFile struct {
	*os.File
	named bool
}

func (systemScratch) Create() (vfs.TempFile, error) {
	f, err := os.CreateTemp("", "miniyt-spill-")
	if err != nil {
		return nil, err
	}
	// Where an open file can lose its name, not even a crash leaves it behind.
	return systemFile{f, os.Remove(f.Name()) != nil}, nil
}

func (f systemFile) Close() error {
	err := f.File.Close()
	if f.named && err == nil {
		err = os.Remove(f.Name())
	}
	return err
}
