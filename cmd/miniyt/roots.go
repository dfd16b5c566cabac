package main

import (
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/codec/datafile"
)

// keepOutside refuses roots through which a query could read a private file or directory, and so
// get past tokens and ACLs. An empty name is none, nor is an address in object storage.
func keepOutside(flag string, roots []string, private ...string) error {
	for _, root := range roots {
		for _, name := range private {
			if name == "" || datafile.IsURL(name) || datafile.IsURL(root) {
				continue
			}
			if vfs.Within(root, name) {
				return usagef("%s lies within %s %s, where every user could read it", name, flag, root)
			} else if vfs.Within(name, root) {
				return usagef("%s %s lies within %s, which is not for users to read", flag, root, name)
			}
		}
	}
	return nil
}
