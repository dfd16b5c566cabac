// Package explorer serves the web explorer. Its pages are static: they read everything through the
// HTTP API as their visitor, so tokens and ACLs hold with no code here.
package explorer

import (
	"embed"
	"net/http"
	"net/url"
	"path"
	"strings"
)

// Prefix is where the explorer is mounted.
const Prefix = "/ui/"

//go:embed files
var files embed.FS

// policy allows no outside request, no inline script and no string that becomes markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Serve answers a request beneath [Prefix].
func Serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Cache-Control", "no-cache")
	if path.Ext(r.URL.Path) == ".js" { // the host's own table of types may say otherwise
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	}
	http.ServeFileFS(w, r, files, path.Join("files", strings.TrimPrefix(r.URL.Path, Prefix)))
}

// Enter leads from the server's root to the explorer. The query may name an operation, as in the Python client's links.
func Enter(w http.ResponseWriter, r *http.Request) {
	http.Redirect(w, r, (&url.URL{Path: Prefix, RawQuery: r.URL.RawQuery}).String(), http.StatusFound)
}

// QueryPattern is the route of the Python client's links to tracked queries, which [EnterQuery] serves.
const QueryPattern = "GET /queries/{id}"

// EnterQuery leads to the page of a tracked query.
func EnterQuery(w http.ResponseWriter, r *http.Request) {
	http.Redirect(w, r, Prefix+"#tracker?id="+url.QueryEscape(r.PathValue("id")), http.StatusFound)
}
