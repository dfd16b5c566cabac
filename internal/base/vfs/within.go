package vfs

import "path/filepath"

// Within reports whether a name of the host is a directory itself, or lies beneath it.
func Within(dir, name string) bool {
	rel, err := filepath.Rel(RealPath(dir), RealPath(name))
	return err == nil && filepath.IsLocal(rel)
}

// RealPath resolves the links in as much of a path as exists.
func RealPath(name string) string {
	if absolute, err := filepath.Abs(name); err == nil {
		name = absolute
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(RealPath(parent), filepath.Base(name))
	}
	return name
}
