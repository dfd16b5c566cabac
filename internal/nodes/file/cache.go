package file

import (
	"errors"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// CacheEntry is the place of a hash in a file cache.
type CacheEntry struct {
	Path      string
	root, md5 string
}

// EntryOf returns the entry of a cache for a hash.
func EntryOf(cache command.Path, md5 string) (CacheEntry, error) {
	const shardDigits = 2
	root, err := cache.Plain()
	if err != nil {
		return CacheEntry{}, errs.Generic("Error in parameter cache_path: %w", err)
	}
	if len(md5) < shardDigits {
		return CacheEntry{}, errs.Generic("Parameter md5 is missing or too short: %q", md5)
	}
	shard := md5[len(md5)-shardDigits:]
	return CacheEntry{Path: root + "/" + ypath.Escape(shard) + "/" + ypath.Escape(md5), root: root, md5: md5}, nil
}

// Put copies the file at a path to the entry, if it has the hash.
func (e CacheEntry) Put(s *tree.Session, path string, preserveExpirationTimeout bool) error {
	n, content, err := Resolve(s, path, tree.Read)
	if err != nil {
		return err
	}
	if err := s.Authorize(n, tree.Remove); err != nil {
		return err
	}
	if err := authorizeCache(s, e.root); err != nil {
		return err
	}
	switch actual := content.md5(); {
	case actual == "":
		return yterrors.Errorf(yterrors.CodeResolveError,
			`Attribute "md5" is not found: write %s with compute_md5`, path)
	case actual != e.md5:
		return errs.Generic("MD5 mismatch: expected %s, got %s", e.md5, actual)
	}
	// The cache is written on the user's behalf, so that the right to use it is enough.
	s = s.AsRoot()
	options := &yt.CopyNodeOptions{Recursive: true, IgnoreExisting: true}
	if preserveExpirationTimeout {
		options.PreserveExpirationTimeout = new(true)
	}
	if _, err := s.Copy("#"+n.ID().String(), e.Path, options); err != nil {
		return err
	}
	return e.Touch(s)
}

// Usable reports whether the entry is there. As on a cluster, one that cannot be used, for whatever
// reason, is a miss.
func (e CacheEntry) Usable(s *tree.Session) bool {
	_, content, err := Resolve(s, e.Path, tree.Read)
	return err == nil && content.md5() == e.md5
}

func authorizeCache(s *tree.Session, root string) error {
	cache, err := s.Resolve(root)
	if err != nil {
		return err
	}
	if s.Authorize(cache, tree.Use) == nil {
		return nil
	}
	if err := s.Authorize(cache, tree.Write); err != nil {
		return errs.Generic(`You need "use" or "write" permission to use file cache: %w`, err)
	}
	return nil
}

// Touch moves the entry's modification time, by which the cleaners of a cache go. An entry
// that another transaction has locked is in use anyway.
func (e CacheEntry) Touch(s *tree.Session) error {
	n, err := s.Resolve(e.Path)
	if err != nil {
		return err
	}
	err = s.Writer().Try(func() error { return s.SetAttribute(n, "touched", true) })
	if errors.Is(err, yterrors.CodeConcurrentTransactionLockConflict) {
		return nil
	}
	return err
}
