package tracker

import (
	"slices"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const (
	namespace = "//sys/access_control_object_namespaces/" + tree.QueryNamespace
	// maxObjects is how many access control objects may share one query.
	maxObjects = 10
	// byLink is the object that shares a query with those who know its id, and keeps it out of their lists.
	byLink = "everyone-share"
)

func objectNamed(s *tree.Session, name string) (*tree.Node, error) {
	return s.AsRoot().Resolve(namespace + "/" + ypath.Escape(name))
}

// share replaces the access control objects of a query, if one or many are given.
func (r *record) share(s *tree.Session, one *string, many *[]string) error {
	var names []string
	switch {
	case one != nil && many != nil:
		return errs.Generic("Only one of access_control_object and access_control_objects should be specified")
	case one != nil:
		names = []string{*one}
	case many != nil:
		names = slices.Clone(*many)
	default:
		return nil
	}
	if len(names) > maxObjects {
		return errs.Generic("Too many access control objects in one query: the limit is %d", maxObjects)
	}
	for _, name := range names {
		if _, err := objectNamed(s, name); err != nil {
			return errs.Generic("Access control object %.256q does not exist: %w", name, err)
		}
	}
	r.SharedBy = names
	return nil
}

// allows reports whether the user of s has a permission for a query that some objects share.
func allows(s *tree.Session, author string, objects []string, permission yt.Permission) bool {
	if author == s.User() || s.Superuser() {
		return true
	}
	return slices.ContainsFunc(objects, func(name string) bool {
		n, err := objectNamed(s, name)
		if err != nil {
			return false
		}
		var acl any
		if _, err := s.AsRoot().DecodeAttribute(n, "principal_acl", &acl); err != nil {
			return false
		}
		verdict, err := s.AsRoot().CheckPermissionByACL(s.User(), permission, acl, true)
		return err == nil && verdict.Action == yt.ActionAllow
	})
}

// find returns a query for which the user of s has a permission.
func find(s *tree.Session, id *yt.QueryID, permission yt.Permission) (record, error) {
	if id == nil {
		return record{}, errs.MissingParameter("query_id")
	}
	r, found := records.Get(s.Reader(), guid.GUID(*id))
	if !found {
		return r, yterrors.Errorf(yterrors.CodeQueryNotFound, "Query %v is not found", id).With("query_id", id.String())
	}
	if !allows(s, r.User, r.SharedBy, permission) {
		return r, yterrors.Errorf(yterrors.CodeAuthorizationError,
			"Access denied to query %v due to missing %q permission", id, permission).With("user", s.User())
	}
	return r, nil
}
