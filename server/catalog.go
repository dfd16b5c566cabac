package server

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/server/internal/edap"
)

// AccessKey is a credential for signed requests to the catalog's REST routes.
type AccessKey struct {
	Secret string
	// User is who the requests run as. The default is the user of the server's client.
	User string
}

// catalogHost is the host of the examples in EDAP's documentation. The catalog's routes accept it
// on loopback, so that they work as printed; no web page can point that name here.
const catalogHost = "edap.bj.baidubce.com"

func isCatalogRoute(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, edap.Prefix) }

func isCatalogExample(r *http.Request) bool {
	return r.Host == catalogHost && isCatalogRoute(r) && r.Header.Get("Origin") == ""
}

func (s *Server) serveCatalog(w http.ResponseWriter, r *http.Request) {
	body := s.newBody(w, r)
	defer body.release()
	r = r.WithContext(r.Context())
	r.Body = io.NopCloser(body.held())
	edap.Serve(w, r, func() (*catalog.Catalog, error) {
		user, err := s.catalogUser(r)
		return s.client.As(user).Catalog(), err
	})
}

// catalogUser authenticates by signature where there are access keys, and else as the API does.
// A server that has tokens too takes either.
func (s *Server) catalogUser(r *http.Request) (string, error) {
	keys := s.config.AccessKeys
	if len(keys) > 0 && (!s.gate.NeedsTokens() || tokenOf(r) == "") {
		id, err := edap.Verify(r, time.Now(), func(id string) string { return keys[id].Secret })
		return cmp.Or(keys[id].User, client.UserOf(s.client)), err
	}
	user, err := s.gate.Authenticate(r.Context(), callerOf(r))
	if err != nil {
		return "", edap.ErrAccessDenied
	}
	return user, nil
}
