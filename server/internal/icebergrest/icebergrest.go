// Package icebergrest is the routes of the Iceberg REST catalog. It turns a request into a command, and
// the outcome into an answer; what the operations do is the lake's.
package icebergrest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Prefix starts the path of every route.
const Prefix = "/iceberg/"

// route is a method and a path, spelt as the protocol lists its endpoints.
type route struct {
	endpoint  string
	operation string
	changes   bool
	silent    bool // the answer has no body
}

const (
	configPath     = "/v1/config"
	namespacesPath = "/v1/{prefix}/namespaces"
	namespacePath  = namespacesPath + "/{namespace}"
	tablePath      = namespacePath + "/tables/{table}"
)

var routes = []route{
	{endpoint: "GET " + configPath, operation: "getConfig"},
	{endpoint: "GET " + namespacesPath, operation: "listNamespaces"},
	{endpoint: "POST " + namespacesPath, operation: "createNamespace", changes: true},
	{endpoint: "GET " + namespacePath, operation: "loadNamespaceMetadata"},
	{endpoint: "HEAD " + namespacePath, operation: "loadNamespaceMetadata", silent: true},
	{endpoint: "DELETE " + namespacePath, operation: "dropNamespace", changes: true},
	{endpoint: "POST " + namespacePath + "/properties", operation: "updateProperties", changes: true},
	{endpoint: "POST " + namespacePath + "/register", operation: "registerTable", changes: true},
	{endpoint: "GET " + namespacePath + "/tables", operation: "listTables"},
	{endpoint: "POST " + namespacePath + "/tables", operation: "createTable", changes: true},
	{endpoint: "GET " + tablePath, operation: "loadTable"},
	{endpoint: "HEAD " + tablePath, operation: "tableExists"},
	{endpoint: "POST " + tablePath, operation: "updateTable", changes: true},
	{endpoint: "DELETE " + tablePath, operation: "dropTable", changes: true},
	{endpoint: "POST " + tablePath + "/metrics", operation: "tableExists"}, // reports are not kept
	{endpoint: "POST /v1/{prefix}/tables/rename", operation: "renameTable", changes: true},
}

// Exchange is one request, and its answer.
type Exchange struct {
	// Command is empty until Fill.
	Command command.Command

	route   route
	request *command.IcebergRequest
	answer  *command.IcebergAnswer
}

// Route returns the exchange that a request starts, and has read none of its body.
func Route(r *http.Request) (*Exchange, error) {
	path := strings.TrimSuffix(strings.TrimPrefix(r.URL.EscapedPath(), Prefix[:len(Prefix)-1]), "/")
	known := false
	for _, route := range routes {
		method, pattern, _ := strings.Cut(route.endpoint, " ")
		names, ok := match(pattern, path)
		known = known || ok
		if ok && method == r.Method {
			return route.start(names), nil
		}
	}
	if known {
		return nil, &Refusal{http.StatusMethodNotAllowed, command.IcebergUnsupported, fmt.Sprintf("%.200q takes no %.16s", r.URL.Path, r.Method)}
	}
	return nil, &Refusal{http.StatusNotFound, "NotFoundException", fmt.Sprintf("No route for %.16s %.200q", r.Method, r.URL.Path)}
}

// match returns the parts of a path that a pattern names. The catalog has no prefix.
func match(pattern, path string) (map[string]string, bool) {
	wanted, parts := strings.Split(strings.Replace(pattern, "/{prefix}", "", 1), "/"), strings.Split(path, "/")
	if len(wanted) != len(parts) {
		return nil, false
	}
	names := map[string]string{}
	for i, want := range wanted {
		if strings.HasPrefix(want, "{") {
			names[want], _ = url.PathUnescape(parts[i]) // the path was escaped here
		} else if want != parts[i] {
			return nil, false
		}
	}
	return names, true
}

func (r route) start(names map[string]string) *Exchange {
	request := command.IcebergRequest{Operation: r.operation, Namespace: names["{namespace}"], Table: names["{table}"]}
	if r.changes {
		cmd := &command.ChangeIcebergCatalog{IcebergRequest: request}
		return &Exchange{cmd, r, &cmd.IcebergRequest, &cmd.Result}
	}
	cmd := &command.ReadIcebergCatalog{IcebergRequest: request}
	return &Exchange{cmd, r, &cmd.IcebergRequest, &cmd.Result}
}

// Fill gives the command the query and the body of its request.
func (e *Exchange) Fill(query url.Values, body io.Reader) (err error) {
	r := e.request
	r.PageToken = query.Get("pageToken")
	if r.Operation == "listNamespaces" {
		r.Namespace = query.Get("parent")
	}
	if size := query.Get("pageSize"); size != "" {
		if r.PageSize, err = strconv.Atoi(size); err != nil || r.PageSize < 1 {
			return badRequest("pageSize must be a positive number")
		}
	}
	if purge := query.Get("purgeRequested"); purge != "" {
		if r.Purge, err = strconv.ParseBool(purge); err != nil {
			return badRequest("purgeRequested must be true or false")
		}
	}
	text, err := io.ReadAll(io.LimitReader(body, command.MaxIcebergBody+1))
	if len(text) > command.MaxIcebergBody {
		message := fmt.Sprintf("Request body is over the limit of %d bytes", command.MaxIcebergBody)
		return &Refusal{http.StatusRequestEntityTooLarge, command.IcebergBadRequest, message}
	}
	if e.route.changes {
		r.Body = string(text)
	}
	return err
}

// Answer writes the result of the command.
func (e *Exchange) Answer(w http.ResponseWriter) {
	switch {
	case e.route.operation == "getConfig":
		writeJSON(w, http.StatusOK, config())
	case e.route.silent || e.answer.Body == "":
		w.WriteHeader(http.StatusNoContent)
	default:
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, e.answer.Body) // fails only if the peer has gone
	}
}

// config tells clients nothing of storage: they reach that with settings and keys of their own.
func config() any {
	var endpoints []string
	for _, r := range routes {
		if r.operation != "getConfig" {
			endpoints = append(endpoints, r.endpoint)
		}
	}
	return map[string]any{"defaults": struct{}{}, "overrides": struct{}{}, "endpoints": endpoints}
}

// Refusal is an error as the protocol tells it.
type Refusal struct {
	Status  int                  `json:"code"`
	Type    command.IcebergFault `json:"type"`
	Message string               `json:"message"`
}

func (r *Refusal) Error() string { return r.Message }

func badRequest(message string) error {
	return &Refusal{http.StatusBadRequest, command.IcebergBadRequest, message}
}

var statuses = map[command.IcebergFault]int{
	command.IcebergBadRequest:    http.StatusBadRequest,
	command.IcebergForbidden:     http.StatusForbidden,
	command.IcebergNoNamespace:   http.StatusNotFound,
	command.IcebergNoTable:       http.StatusNotFound,
	command.IcebergUnsupported:   http.StatusNotAcceptable,
	command.IcebergExists:        http.StatusConflict,
	command.IcebergNotEmpty:      http.StatusConflict,
	command.IcebergCommitFailed:  http.StatusConflict,
	command.IcebergUnavailable:   http.StatusServiceUnavailable,
	command.IcebergUnprocessable: http.StatusUnprocessableEntity,
}

// serverFaults names the refusals of the server itself, by their statuses.
var serverFaults = map[int]command.IcebergFault{
	http.StatusUnauthorized:          "NotAuthorizedException",
	http.StatusForbidden:             command.IcebergForbidden,
	http.StatusRequestEntityTooLarge: command.IcebergBadRequest,
	http.StatusTooManyRequests:       "SlowDownException",
}

// WriteError answers with an error, to which the rest of the server would give this status and this
// form. One of unknown kind gets 500, after which a client takes nothing for granted.
func WriteError(w http.ResponseWriter, err error, status int, tree *yterrors.Error) {
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok {
		refusal = &Refusal{status, serverFaults[status], tree.Message}
	}
	if refusal.Type == "" {
		kind, _ := tree.Attributes[command.IcebergFaultAttribute].(string)
		refusal.Type = cmp.Or(command.IcebergFault(kind), command.IcebergServiceFailure)
		refusal.Status = cmp.Or(statuses[refusal.Type], http.StatusInternalServerError)
	}
	writeJSON(w, refusal.Status, map[string]any{"error": refusal})
}

func writeJSON(w http.ResponseWriter, status int, answer any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // fails only if the peer has gone
}
