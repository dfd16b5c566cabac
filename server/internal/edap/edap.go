// Package edap serves a catalog over the REST routes of Baidu's EDAP, with the conventions of its
// cloud (BCE) for errors, request ids and signatures. docs/openapi.json describes the routes.
package edap

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/miniyt/miniyt/catalog"
)

// Prefix starts the path of every route.
const Prefix = "/v1/"

const requestIDHeader = "x-bce-request-id"

// route answers a request with a JSON value, or with nil for no content.
type route func(*catalog.Catalog, *http.Request) (any, error)

var routes = map[string]route{
	"GET /v1/database":                       listDatabases,
	"POST /v1/database":                      createDatabase,
	"GET /v1/database/{db}":                  getDatabase,
	"PUT /v1/database/{db}":                  updateDatabase,
	"DELETE /v1/database/{db}":               deleteDatabase,
	"GET /v1/database/{db}/table":            listTables,
	"POST /v1/database/{db}/table":           createTable,
	"GET /v1/database/{db}/table/{table}":    getTable,
	"PUT /v1/database/{db}/table/{table}":    updateTable,
	"DELETE /v1/database/{db}/table/{table}": deleteTable,
	"GET /v1/location":                       listLocations,
	"POST /v1/location":                      createLocation,
	"DELETE /v1/location/{location}":         deleteLocation,
}

type catalogKey struct{}

var mux = sync.OnceValue(func() *http.ServeMux {
	mux := http.NewServeMux()
	for pattern, run := range routes {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			answer, err := run(r.Context().Value(catalogKey{}).(*catalog.Catalog), r)
			reply(w, answer, err)
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		reply(w, nil, &Refusal{http.StatusNotFound, "NotFound", fmt.Sprintf("No route for %s %.200q.", r.Method, r.URL.Path)})
	})
	return mux
})

// Serve answers a request. open authenticates it, and returns the catalog as its caller sees it.
func Serve(w http.ResponseWriter, r *http.Request, open func() (*catalog.Catalog, error)) {
	w.Header().Set(requestIDHeader, cmp.Or(r.Header.Get(requestIDHeader), newUUID()))
	c, err := open()
	if err != nil {
		reply(w, nil, err)
		return
	}
	mux().ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), catalogKey{}, c)))
}

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // it never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// Refusal is an error as the REST API tells it.
type Refusal struct {
	Status        int
	Code, Message string
}

func (r *Refusal) Error() string { return r.Message }

var statuses = map[catalog.Code]int{
	catalog.ErrBadRequest:           http.StatusBadRequest,
	catalog.ErrAccessDenied:         http.StatusForbidden,
	catalog.ErrDatabaseNotFound:     http.StatusNotFound,
	catalog.ErrTableNotFound:        http.StatusNotFound,
	catalog.ErrLocationNotFound:     http.StatusNotFound,
	catalog.ErrLocationAlreadyExist: http.StatusConflict,
	catalog.ErrDatabaseAlreadyExist: http.StatusConflict,
	catalog.ErrTableAlreadyExist:    http.StatusConflict,
	catalog.ErrDatabaseNotEmpty:     http.StatusConflict,
}

func refusalOf(err error) *Refusal {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal
	}
	e, ok := errors.AsType[*catalog.Error](err)
	if !ok {
		e = &catalog.Error{Code: catalog.ErrInternal}
	}
	message := e.Code.Error()
	if e.Code == catalog.ErrBadRequest {
		message += ": " + e.Detail
	}
	return &Refusal{cmp.Or(statuses[e.Code], http.StatusInternalServerError), string(e.Code), message}
}

func reply(w http.ResponseWriter, answer any, err error) {
	status := http.StatusOK
	if err != nil {
		refusal := refusalOf(err)
		status = refusal.Status
		answer = map[string]string{"requestId": w.Header().Get(requestIDHeader), "code": refusal.Code, "message": refusal.Message}
	}
	if answer == nil {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // only a peer that has gone makes it fail
}
