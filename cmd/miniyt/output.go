package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/miniyt/miniyt/internal/base/vfs"
)

// writeWhole makes a file appear complete or not at all. A device or a pipe is written directly.
func writeWhole(name string, overwrite bool, write func(io.Writer) error) error {
	mode := os.FileMode(0o666)
	switch info, err := os.Stat(name); {
	case err != nil: // creating the file reports whatever matters
	case !info.Mode().IsRegular():
		return writeFile(name, os.O_WRONLY, 0, write)
	case !overwrite:
		return fmt.Errorf("%s already exists; pass --overwrite to replace it", name)
	default:
		mode = info.Mode().Perm()
		if name, err = filepath.EvalSymlinks(name); err != nil {
			return err
		}
	}
	partial := name + ".partial-" + rand.Text()[:8]
	defer os.Remove(partial)
	err := writeFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode, func(w io.Writer) error {
		if err := write(w); err != nil {
			return err
		}
		return w.(*os.File).Sync()
	})
	if err != nil {
		return err
	}
	return publish(partial, name)
}

// publish gives a finished file or directory its name, durably.
func publish(partial, name string) error {
	if err := os.Rename(partial, name); err != nil {
		return err
	}
	return vfs.OS{}.SyncDir(filepath.Dir(name))
}

func writeFile(name string, flags int, mode os.FileMode, write func(io.Writer) error) error {
	file, err := os.OpenFile(name, flags, mode)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// withInput runs use on a file, or on standard input for the name "-".
func withInput(name string, stdin io.Reader, use func(io.Reader) error) error {
	if name == "-" {
		return use(stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(file)
}
