package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/catalog/lake/internal/register"
	"github.com/miniyt/miniyt/catalog/lake/internal/s3"
	"github.com/miniyt/miniyt/catalog/lake/internal/space"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// A table's authProperties sign the requests of all who may use the table. Whoever may change it could
// move it, or give it the id of another table, and so turn keys on a folder that their owner did not
// choose. So they count only in a folder where a user who may read them has defined the table.

func secretsOf(e register.Entry) ypath.Path {
	return catalog.DefaultRoot.Child("secrets").ChildKey(e.Table)
}

func (s *Service) isRemote(f warehouse.Folder) bool {
	folder, _ := s.space.Locate(f)
	return space.Remote(folder)
}

// holdsKeys reports whether the table of an entry has credentials for object storage that the caller may read.
func (c caller) holdsKeys(ctx context.Context, e register.Entry) bool {
	exists, _ := c.root.NodeExists(ctx, secretsOf(e), nil)
	return exists && c.permitted(ctx, secretsOf(e), yt.PermissionRead) == nil
}

var errForeignKeys = errors.New("its authProperties were not given for this folder; a user who may read them must update the table")

// keysOf returns the keys of the table of an entry, which are zero if it has none.
func (s *Service) keysOf(ctx context.Context, e register.Entry) (s3.Keys, error) {
	if e.Table == "" || e.Left || !s.isRemote(e.Folder) {
		return s.remote.lastKeys(e), nil
	}
	var properties catalog.AuthProperties
	err := s.root.GetNode(ctx, secretsOf(e), &properties, nil)
	switch {
	case stored.Missing(err):
		if e.Order != 0 && !s.gone(ctx, e) { // else they went with the table
			s.remote.setKeys(e, s3.Keys{})
		}
		return s3.Keys{}, nil
	case err != nil:
		return s3.Keys{}, cmp.Or(ctx.Err(), errors.New("its authProperties cannot be read")) // the cause may quote them
	}
	keys, err := parseKeys(properties)
	if err != nil || keys == (s3.Keys{}) {
		return s3.Keys{}, err
	}
	if e.KeyHolder == "" || !(caller{Service: s, user: e.KeyHolder}).holdsKeys(ctx, e) {
		return s3.Keys{}, errForeignKeys
	}
	s.remote.setKeys(e, keys)
	return keys, nil
}

// parseKeys passes over the credentials of other kinds of storage.
func parseKeys(p catalog.AuthProperties) (s3.Keys, error) {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		for _, setting := range []string{"endpoint", "region"} {
			if strings.Contains(strings.ToLower(name), setting) {
				return s3.Keys{}, fmt.Errorf("its authProperties name a server's %s, which only the operator can set", setting)
			}
		}
	}
	keys := s3.Keys{Access: p["accessKey"], Secret: p["secretKey"], SessionToken: p["sessionTokenKey"]}
	if err := keys.Check(); err != nil {
		return keys, fmt.Errorf("its authProperties: %w", err)
	}
	return keys, nil
}

// tookBlindly reports whether a MANAGED table may have been given, by default, a folder that has files.
// The catalog avoids such a folder, but looks with the instance's keys, which may not be let in.
func (s *Service) tookBlindly(ctx context.Context, t *table, e register.Entry) bool {
	folder, err := s.space.LocateFor(ctx, e.Folder, s3.User{})
	if err != nil || !e.Managed || e.Files.Seen || folder.InWarehouse() || !strings.HasPrefix(t.Table.Storage.RelativePath, t.Table.Name) {
		return false
	}
	if _, err := hasData(folder); err == nil {
		return false
	}
	if folder, err = s.reach(ctx, e); err != nil {
		return true
	}
	has, err := hasData(folder)
	return has || err != nil
}
