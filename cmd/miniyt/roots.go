package main

import "path/filepath"

// keepOutside refuses roots through which a query could read a private file or directory, and so
// get past tokens and ACLs. An empty name is none.
func keepOutside(flag string, roots []string, private ...string) error {
	for _, root := range roots {
		for _, name := range private {
			if name == "" {
				continue
			}
			if within(root, name) {
				return usagef("%s lies within %s %s, where every user could read it", name, flag, root)
			} else if within(name, root) {
				return usagef("%s %s lies within %s, which is not for users to read", flag, root, name)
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
