package storage

import (
	"io/fs"
	"path"
	"path/filepath"
	"strings"
)

// objectSchemes are the spellings of an address in object storage. All name the same objects.
var objectSchemes = []string{"s3://", "s3a://", "bos://"}

// ObjectPath returns the "bucket/key" of an address in object storage, if it is one.
func ObjectPath(uri string) (string, bool) {
	for _, scheme := range objectSchemes {
		if len(uri) >= len(scheme) && strings.EqualFold(uri[:len(scheme)], scheme) {
			return uri[len(scheme):], true
		}
	}
	return "", false
}

// HostPath returns the path that a file URI, or a plain absolute path, stands for. As in Hadoop, a
// URI has no escapes.
func HostPath(uri string) (string, bool) {
	name := strings.TrimPrefix(strings.TrimPrefix(uri, "file://"), "file:")
	if bare := strings.TrimPrefix(name, "/"); filepath.VolumeName(bare) != "" {
		name = bare
	}
	return filepath.Clean(name), filepath.IsAbs(name)
}

// NameIn returns the name in a folder of the file at an address, however the two are spelt, or false
// if the file lies elsewhere.
func NameIn(folderURI, uri string) (string, bool) {
	if folder, ok := ObjectPath(folderURI); ok {
		object, _ := ObjectPath(uri)
		name, inside := strings.CutPrefix(object, path.Clean(folder)+"/")
		return name, inside && fs.ValidPath(name)
	}
	folder, folderLocal := HostPath(folderURI)
	file, fileLocal := HostPath(uri)
	name, err := filepath.Rel(folder, file)
	return filepath.ToSlash(name), folderLocal && fileLocal && err == nil && filepath.IsLocal(name)
}
