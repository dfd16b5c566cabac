package vfs

import "os"

// Spool is a file in the host's temporary directory that goes when it is closed.
type Spool struct{ *os.File }

// NewSpool makes one whose name starts with prefix.
func NewSpool(prefix string) (Spool, error) {
	file, err := os.CreateTemp("", prefix)
	if err == nil {
		_ = os.Remove(file.Name()) // so that a killed process leaves nothing; on Windows, Close removes it
	}
	return Spool{file}, err
}

// Close closes and removes the file.
func (s Spool) Close() error {
	err := s.File.Close()
	_ = os.Remove(s.Name()) // it is gone already where an open file can be removed
	return err
}
