package catalog

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// AuthProperties are the credentials of a table's storage: accessKey, secretKey, sessionTokenKey,
// and authType with either user and passwd (UGI) or host, principal and keytab (KERBEROS).
//
// Only the user who stored them, and whoever is granted the catalog's "secrets" node, may read,
// replace or delete them. Packages fmt and log/slog print them as hidden.
type AuthProperties map[string]string

const hidden = "(hidden)"

// Format implements [fmt.Formatter].
func (AuthProperties) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, hidden) }

// LogValue implements [slog.LogValuer].
func (AuthProperties) LogValue() slog.Value { return slog.StringValue(hidden) }

const (
	maxAuthText   = 128
	maxKeytabSize = 1 << 20
)

var authFields = map[string][]string{"UGI": {"user", "passwd"}, "KERBEROS": {"host", "principal", "keytab"}}

// normalized checks a and returns a copy. Its errors never show a value.
func (a AuthProperties) normalized() (AuthProperties, error) {
	a = maps.Clone(a)
	if given := a["authType"]; given != "" {
		authType := strings.ToUpper(given)
		if authFields[authType] == nil {
			return nil, badRequest("authProperties: authType must be UGI or KERBEROS")
		}
		a["authType"] = authType
		for _, field := range authFields[authType] {
			if a[field] == "" {
				return nil, badRequest("authProperties: %s needs %s", authType, field)
			}
		}
	}
	for _, field := range []string{"user", "passwd", "host", "principal"} {
		if utf8.RuneCountInString(a[field]) > maxAuthText {
			return nil, badRequest("authProperties: %s is longer than %d characters", field, maxAuthText)
		}
	}
	if len(a["keytab"]) > maxKeytabSize {
		return nil, badRequest("authProperties: keytab is longer than 1 MiB")
	}
	if _, err := base64.StdEncoding.DecodeString(a["keytab"]); err != nil {
		return nil, badRequest("authProperties: keytab is not base64")
	}
	return a, nil
}

// secretsAttributes shut the subtree off: the root grants everyone read. It lies outside the
// tables' nodes, because a copy of those would reset its ACL. "secret" keeps it out of dumps.
var secretsAttributes = map[string]any{
	"secret":      true,
	"inherit_acl": false,
	"acl": []map[string]any{
		{"action": "allow", "subjects": []string{"users"}, "permissions": []string{"modify_children"}, "inheritance_mode": "object_only"},
		{"action": "allow", "subjects": []string{"owner"}, "permissions": []string{"read", "write", "remove"}, "inheritance_mode": "descendants_only"},
	},
}

func (c *Catalog) secrets() ypath.Path { return c.root.Child("secrets") }

func (c *Catalog) readSecrets(ctx context.Context, tableID string) (a AuthProperties, err error) {
	err = c.cypress.GetNode(ctx, c.secrets().Child(tableID), &a, nil)
	if stored.Missing(err) {
		return nil, nil
	}
	return a, err
}

// writeSecrets replaces the credentials of a table. Empty ones remove them.
func (c *Catalog) writeSecrets(ctx context.Context, tableID string, a AuthProperties) error {
	node := c.secrets().Child(tableID)
	if len(a) == 0 {
		return c.cypress.RemoveNode(ctx, node, &yt.RemoveNodeOptions{Force: true})
	}
	if _, err := c.cypress.CreateNode(ctx, node, yt.NodeDocument, &yt.CreateNodeOptions{IgnoreExisting: true}); err != nil {
		return err
	}
	// As the input of a command they stay out of headers and of logs of parameters.
	return c.cypress.SetNode(ctx, node, a, nil)
}
