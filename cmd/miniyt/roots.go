package main

import "path/filepath"

// keepOutside refuses roots through which a query could read a private file or directory, and so
// get past tokens and ACLs. An empty name is none.
func keepOutside(roots []string, private ...string) error {
	for _, root := range roots {
		for _, name := range private {
			if name == "" {
				continue
			}
			if within(root, name) {
				return usagef("%s lies within --file-root %s, where every user could read it", name, root)
			} else if within(name, root) {
				return usagef("--file-root %s lies within %s, which is not for users to read", root, name)
			}
		}
	}
	return nil
}

func within(dir, name string) bool {
	rel, err := filepath.Rel(realPath(dir), realPath(name))
	return err == nil && filepath.IsLocal(rel)
}

// realPath resolves the links in as much of a path as exists.
func realPath(name string) string {
	if absolute, err := filepath.Abs(name); err == nil {
		name = absolute
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(realPath(parent), filepath.Base(name))
	}
	return name
}
