package tree

import "github.com/miniyt/miniyt/yt"

// QueryNamespace holds the access control objects through which queries of the tracker are shared.
const QueryNamespace = "queries"

// queryObjects makes those that a cluster's tracker starts with.
func (f *furnishing) queryObjects() {
	f.object(typeNamespace, f.NewID(kinds[typeNamespace].code), map[string]any{attrName: QueryNamespace})
	add := func(name string, permissions ...yt.Permission) {
		acl := []yt.ACE{}
		if permissions != nil {
			acl = append(acl, yt.ACE{Action: yt.ActionAllow, Subjects: []string{"everyone"}, Permissions: permissions})
		}
		const typ = string(yt.NodeAccessControlObject)
		f.object(typ, f.NewID(kinds[typ].code), map[string]any{attrName: name, "namespace": QueryNamespace, "principal_acl": acl})
	}
	add("nobody")
	add("everyone", yt.PermissionRead, yt.PermissionUse)
	add("everyone-use", yt.PermissionUse)
	add("everyone-share", yt.PermissionRead, yt.PermissionUse)
}
