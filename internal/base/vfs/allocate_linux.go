package vfs

import (
	"errors"
	"io/fs"
	"syscall"
)

func (f osFile) allocate(offset, n int64) (done bool, _ error) {
	err := syscall.Fallocate(int(f.Fd()), 0, offset, n)
	switch {
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, syscall.EINTR):
		return false, nil
	case err != nil:
		return false, &fs.PathError{Op: "allocate", Path: f.Name(), Err: err}
	}
	return true, nil
}
