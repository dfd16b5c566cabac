package vfs

// allocator is a file that can take room on the disk without writing it.
type allocator interface {
	allocate(offset, n int64) (done bool, _ error)
}

// Allocate extends a file, which ends at offset, by n bytes that take room on the disk.
func Allocate(f File, offset, n int64) error {
	if a, ok := f.(allocator); ok {
		if done, err := a.allocate(offset, n); done || err != nil {
			return err
		}
	}
	zeros := make([]byte, min(n, 1<<20))
	for end := offset + n; offset < end; offset += int64(len(zeros)) {
		if _, err := f.WriteAt(zeros[:min(end-offset, int64(len(zeros)))], offset); err != nil {
			return err
		}
	}
	return nil
}
