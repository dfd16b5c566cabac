package server

import (
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/miniyt/miniyt/internal/proxy/gate"
	"github.com/miniyt/miniyt/internal/proxy/httpwire"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Node.js takes 16 KiB of headers, and Go 4 KiB of trailers.
const (
	maxErrorHeader  = 12 << 10
	maxErrorTrailer = 3 << 10
)

// refusal is an error with an HTTP status of its own.
type refusal struct {
	status int
	cause  *yterrors.Error
}

func (r *refusal) Error() string { return r.cause.Error() }
func (r *refusal) Unwrap() error { return r.cause }

func refuse(status int, code yterrors.ErrorCode, format string, args ...any) error {
	return &refusal{status, yterrors.Errorf(code, format, args...)}
}

var gateStatuses = map[gate.Reason]int{
	gate.Unauthenticated: http.StatusUnauthorized,
	gate.Forbidden:       http.StatusForbidden,
	gate.TooLarge:        http.StatusRequestEntityTooLarge,
	gate.Busy:            http.StatusTooManyRequests,
}

// classify never gives 500 or 503, which clients would retry for minutes.
func classify(err error) (status int, tree *yterrors.Error) {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status, r.cause
	}
	if r, ok := errors.AsType[*gate.Refusal](err); ok {
		return gateStatuses[r.Reason], r.Cause
	}
	tree = yterrors.Convert(err)
	if tree.Code == yterrors.CodeUserBanned {
		return http.StatusForbidden, tree
	}
	return http.StatusBadRequest, tree
}

// writeError answers with an error, in the body and in the headers, since clients differ in which
// they read.
func writeError(w http.ResponseWriter, err error) {
	status, tree := classify(err)
	setErrorHeaders(w.Header(), tree, maxErrorHeader)
	body := httpwire.MarshalError(tree) + "\n"
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body) // fails only if the peer has gone
}

func setErrorHeaders(h http.Header, tree *yterrors.Error, size int) {
	h.Set(httpwire.Error, httpwire.MarshalErrorWithin(tree, size))
	h.Set(httpwire.ResponseCode, strconv.Itoa(int(tree.Code)))
	h.Set(httpwire.ResponseMessage, httpwire.HeaderMessage(tree.Message))
}
