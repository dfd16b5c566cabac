package server_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/server"
)

func TestWebPagesAreKeptOut(t *testing.T) {
	s := start(t, server.Config{Origins: []string{"http://app.test"}, Hosts: []string{"yt.test"}})
	const create = "GET /api/v4/create?path=//tmp/n&type=map_node"
	for _, header := range []string{
		"Origin: http://other.test", "Origin: null", "Origin: http://127.0.0.1:1",
		"Host: other.test", "Host: 127.0.0.1.other.test", "Host: localhost.other.test",
		"Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site",
	} {
		s.do(create, "", header).has(403, "").header("Access-Control-Allow-Origin", "")
		s.do("OPTIONS /api/v4/get", "", header).has(403, "")
	}
	s.do("OPTIONS /api/v4/create?path=//tmp/n&type=map_node", "").has(204, "")
	for _, header := range []string{
		"Origin: " + s.listener.URL(), "Host: localhost:80", "Host: [::1]:80", "Host: YT.test",
		"Sec-Fetch-Site: same-origin", "Sec-Fetch-Site: none",
	} {
		s.do("GET /api/v3/exists?path=//tmp/n", "", header).is("false")
	}
	s.do("OPTIONS /api/v4/get", "", "Origin: http://app.test", "Sec-Fetch-Site: cross-site", "Access-Control-Request-Headers: x-yt-parameters").
		has(204, "").header("Access-Control-Allow-Origin", "http://app.test").header("Access-Control-Allow-Headers", "x-yt-parameters")
}

func TestOnlyLoopbackWithoutTokens(t *testing.T) {
	s := start(t, server.Config{})
	for _, address := range []string{"0.0.0.0:0", ":0"} {
		if _, err := s.server.Listen(address); err == nil || !strings.Contains(err.Error(), "without tokens") {
			t.Errorf("Listen(%q) = %v", address, err)
		}
	}
	// The handler keeps the rule under another http.Server too. The address is only a label.
	ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)})
	w := httptest.NewRecorder()
	s.server.ServeHTTP(w, httptest.NewRequestWithContext(ctx, "GET", "/api/v4/get?path=/", nil))
	if w.Code != http.StatusForbidden {
		t.Errorf("status %d", w.Code)
	}
}

const (
	asRoot = "Authorization: OAuth secret-of-root"
	asAnn  = "Authorization: Bearer secret-of-ann"
)

func startWithTokens(t *testing.T, log io.Writer) *site {
	s := start(t, server.Config{
		Tokens: map[string]string{"secret-of-root": "root", "secret-of-ann": "ann", "secret-of-nobody": ""},
		Logger: slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
	s.do("POST /api/v4/create?type=user&attributes[name]=ann", "", asRoot).ok()
	return s
}

func TestTokens(t *testing.T) {
	var log bytes.Buffer
	s := startWithTokens(t, &log)
	for _, target := range []string{"/api/v4/get?path=/", "/auth/whoami", "/metrics"} {
		s.do("GET "+target, "", "X-YT-User-Name: root").has(401, `"code":111`)
		s.do("GET "+target, "", "Authorization: OAuth secret-of-nobody").has(401, `"code":111`)
		if r := s.do("GET "+target, "", "Authorization: OAuth secret-guess").has(401, `"code":111`); strings.Contains(r.body, "secret") {
			t.Errorf("the error quotes the token: %s", r.body)
		}
	}
	for _, target := range []string{"/api", "/api/v4", "/hosts", "/ping", "/api/v4/discover_proxies"} {
		s.do("GET "+target, "").ok()
	}
	s.do("POST /api/v4/discover_proxies", "{role="+strings.Repeat("x", 5000)+"}").has(400, "too large")
	s.do("GET /auth/whoami", "", asAnn).has(200, `"ann"`)
	s.do("PUT /api/v4/set?path=//sys/@x", "1", asAnn).has(400, `"code":901`)
	s.do("PUT /api/v4/set?path=//sys/users/ann/@banned", "true", asRoot).ok()
	s.do("GET /api/v4/get?path=//tmp", "", asAnn).has(403, `"code":903`)

	suite.Check(t, s.listener.Close())
	if text := log.String(); strings.Contains(text, "secret") || !strings.Contains(text, "name=set user=ann code=901") {
		t.Errorf("log:\n%s", text)
	}
}

func TestImpersonation(t *testing.T) {
	s := startWithTokens(t, io.Discard)
	s.do("GET /auth/whoami", "", asRoot, "X-YT-User-Name: ann").has(200, `"ann"`)
	s.do("GET /auth/whoami", "", asAnn, "X-YT-User-Name: ann").has(200, `"ann"`)
	s.do("GET /auth/whoami", "", asAnn, "X-YT-User-Name: root").has(403, `"code":901`)
	s.do("POST /api/v4/add_member?group=superusers&member=ann", "", asRoot).ok()
	s.do("GET /auth/whoami", "", asAnn, "X-YT-User-Name: guest").has(200, `"guest"`)
}

func TestIssuedToken(t *testing.T) {
	s := startWithTokens(t, io.Discard)
	var token string
	suite.Check(t, json.Unmarshal([]byte(s.do("POST /api/v4/issue_token?user=ann", "", asRoot).ok().body), &token))
	s.do("GET /auth/whoami", "", "Authorization: OAuth "+token).has(200, `"ann"`)
	var hashes []string
	suite.Check(t, json.Unmarshal([]byte(s.do("GET /api/v4/list_user_tokens?user=ann", "", asRoot).ok().body), &hashes))
	s.do("POST /api/v4/revoke_token?user=ann&token_sha256="+hashes[0], "", asRoot).ok()
	s.do("GET /auth/whoami", "", "Authorization: OAuth "+token).has(401, "")
}

func TestMountedRoutesShareTheGuards(t *testing.T) {
	s := startWithTokens(t, io.Discard)
	showUser := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, client.UserOf(server.ClientOf(r)))
	})
	s.server.Handle("/rest/", showUser)
	link := []string{asAnn, "Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document"}

	s.do("GET /rest/a", "", asAnn).is("ann")
	s.do("GET /rest/a", "").has(401, "").header("WWW-Authenticate", "")
	s.do("GET /ui/", "", "Authorization: Basic eDpzZWNyZXQtb2YtYW5u").ok()
	if s.do("GET /ui/", "").has(401, "").Header.Get("WWW-Authenticate") == "" {
		t.Error("a page does not ask for the token")
	}
	s.do("GET /ui/", "", link...).ok()
	s.do("GET /ui/", "", link[:2]...).has(403, "")
	s.do("POST /ui/", "", link...).has(403, "")
	s.do("GET /rest/a", "", link...).has(403, "")
	s.do("GET /api/v4/get?path=/", "", link...).has(403, "")
}
