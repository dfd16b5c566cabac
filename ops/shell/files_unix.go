//go:build unix

package shell

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

func (f File) create(dir string) error {
	path, mode := filepath.Join(dir, f.Name), fs.FileMode(0o644)
	if f.Executable {
		mode = 0o755
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	// Another job that is being forked shares this descriptor until it executes, and meanwhile the
	// file is "busy" and cannot be run. It shares the lock too, so a second lock waits for just that.
	locked := unix.Flock(int(out.Fd()), unix.LOCK_EX) == nil
	if err := errors.Join(f.Write(out), out.Close()); err != nil || !locked {
		return err
	}
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	_ = unix.Flock(int(in.Fd()), unix.LOCK_SH) // at worst the job fails, and runs again
	return in.Close()
}

// removeTree removes a directory, even where a job has taken away the permissions to.
func removeTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	walked := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		return os.Chmod(path, 0o700)
	})
	return cmp.Or(os.RemoveAll(dir), walked)
}
