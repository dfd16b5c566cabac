package engine

import (
	"context"
	"errors"
	"strings"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func init() {
	handle((*Engine).putFileToCache)
	handle((*Engine).getFileFromCache)
}

// cacheEntry returns the plain path of a cache, and that of its entry for a hash.
func cacheEntry(cache command.Path, md5 string) (root, entry string, err error) {
	const shardDigits = 2
	if root, err = cache.Plain(); err != nil {
		return "", "", errs.Generic("Error in parameter cache_path: %w", err)
	}
	if len(md5) < shardDigits {
		return "", "", errs.Generic("Parameter md5 is missing or too short: %q", md5)
	}
	return root, strings.Join([]string{root, ypath.Escape(md5[len(md5)-shardDigits:]), ypath.Escape(md5)}, "/"), nil
}

func (e *Engine) putFileToCache(_ context.Context, cmd *command.PutFileToCache) error {
	path, err := cmd.Path.Plain()
	if err != nil {
		return err
	}
	root, entry, err := cacheEntry(cmd.Cache, cmd.MD5)
	if err != nil {
		return err
	}
	return e.write(cmd, func(s *tree.Session) error {
		n, content, err := resolveFile(s, path, tree.Read)
		if err != nil {
			return err
		}
		if err := s.Authorize(n, tree.Remove); err != nil {
			return err
		}
		if err := authorizeCache(s, root); err != nil {
			return err
		}
		switch actual := content.md5(); {
		case actual == "":
			return yterrors.Errorf(yterrors.CodeResolveError, `Attribute "md5" is not found: write %s with compute_md5`, path)
		case actual != cmd.MD5:
			return errs.Generic("MD5 mismatch: expected %s, got %s", cmd.MD5, actual)
		}
		// The cache is written on the user's behalf, so that the right to use it is enough.
		s, cmd.Result = s.AsRoot(), entry
		options := &yt.CopyNodeOptions{Recursive: true, IgnoreExisting: true}
		if cmd.PreserveExpirationTimeout {
			options.PreserveExpirationTimeout = new(true)
		}
		if _, err := s.Copy("#"+n.ID().String(), entry, options); err != nil {
			return err
		}
		return markTouched(s, entry)
	})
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

// markTouched moves the entry's modification time, by which the cleaners of a cache go. An entry
// that another transaction has locked is in use anyway.
func markTouched(s *tree.Session, entry string) error {
	n, err := s.Resolve(entry)
	if err != nil {
		return err
	}
	err = s.Writer().Try(func() error { return s.SetAttribute(n, "touched", true) })
	if errors.Is(err, yterrors.CodeConcurrentTransactionLockConflict) {
		return nil
	}
	return err
}

func (e *Engine) getFileFromCache(_ context.Context, cmd *command.GetFileFromCache) error {
	_, entry, err := cacheEntry(cmd.Cache, cmd.MD5)
	if err != nil {
		return err
	}
	err = e.read(cmd, func(s *tree.Session) error {
		// As on a cluster, an entry that cannot be used, for whatever reason, is a miss.
		if _, content, err := resolveFile(s, entry, tree.Read); err == nil && content.md5() == cmd.MD5 {
			cmd.Result = entry
		}
		return nil
	})
	if cmd.Result != "" {
		// The mark is a hint to cleaners, and the entry is good without it, as after a disk failure.
		_ = e.write(cmd, func(s *tree.Session) error { return markTouched(s.AsRoot(), entry) })
	}
	return err
}
