package server_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"testing"
	"time"

	"github.com/miniyt/miniyt/server"
)

const listDatabases = "GET /v1/database"

func TestCatalogRoutesShareTheGuards(t *testing.T) {
	s := start(t, server.Config{})
	const exampleHost = "Host: edap.bj.baidubce.com"
	s.do(listDatabases, "", exampleHost).ok()
	s.do(listDatabases, "", exampleHost, "Origin: http://edap.bj.baidubce.com").has(403, "")
	s.do(listDatabases, "", "Host: other.test").has(403, "")
	s.do(listDatabases, "", "Sec-Fetch-Site: cross-site").has(403, "")
	s.do("GET /api/v4/get?path=/", "", exampleHost).has(403, "")
}

func signedWith(secret string) []string {
	sign := func(key, text string) string {
		mac := hmac.New(sha256.New, []byte(key))
		_, _ = io.WriteString(mac, text)
		return hex.EncodeToString(mac.Sum(nil))
	}
	prefix := "bce-auth-v1/id/" + time.Now().UTC().Format(time.RFC3339) + "/1800"
	return []string{"Host: localhost", "Authorization: " + prefix + "/host/" + sign(sign(secret, prefix), "GET\n/v1/database\n\nhost:localhost")}
}

func TestCatalogTakesASignatureOrAToken(t *testing.T) {
	s := start(t, server.Config{
		Tokens:     map[string]string{"secret-of-root": "root"},
		AccessKeys: map[string]server.AccessKey{"id": {Secret: "right"}},
	})
	s.do(listDatabases, "", signedWith("right")...).ok()
	s.do(listDatabases, "", asRoot).ok()
	s.do(listDatabases, "", signedWith("wrong")...).has(400, "SignatureDoesNotMatch")
	s.do(listDatabases, "", asAnn).has(403, "AccessDenied")
	s.do(listDatabases, "").has(403, "AccessDenied")
	s.do("GET /api/v4/get?path=/", "", signedWith("right")...).has(401, "")
}
