package catalog

import (
	"errors"
	"fmt"

	"github.com/miniyt/miniyt/yt/yterrors"
)

// Code is the kind of a catalog's error. It is an error itself, for [errors.Is].
type Code string

// The codes, spelt as the REST API answers them.
const (
	ErrBadRequest           Code = "BadRequest"
	ErrAccessDenied         Code = "AccessDenied"
	ErrDatabaseNotFound     Code = "DatabaseNotFound"
	ErrTableNotFound        Code = "TableNotFound"
	ErrLocationNotFound     Code = "LocationNotFound"
	ErrDatabaseAlreadyExist Code = "DatabaseAlreadyExist"
	ErrTableAlreadyExist    Code = "TableAlreadyExist"
	ErrLocationAlreadyExist Code = "LocationAlreadyExist"
	ErrDatabaseNotEmpty     Code = "DatabaseNotEmpty"
	ErrVersionConflict      Code = "VersionConflict"
	ErrInternal             Code = "InternalError"
)

var messages = map[Code]string{
	ErrBadRequest:           "Bad request, please check your request",
	ErrAccessDenied:         "Access Denied.",
	ErrDatabaseNotFound:     "Database not found.",
	ErrTableNotFound:        "Table not found.",
	ErrLocationNotFound:     "Location not found.",
	ErrDatabaseAlreadyExist: "Database already exist.",
	ErrTableAlreadyExist:    "Table already exist.",
	ErrLocationAlreadyExist: "Location already exist.",
	ErrDatabaseNotEmpty:     "Database not empty.",
	ErrVersionConflict:      "Table has changed since that version.",
	ErrInternal:             "We encountered an internal error. Please try again.",
}

// Error returns the code's standard message.
func (c Code) Error() string { return messages[c] }

// Error is what every method of [Catalog] fails with.
type Error struct {
	Code Code
	// Detail names the rule that was broken, or the thing that was missing or in the way.
	Detail string
	// Cause is the cluster's error, if there was one.
	Cause error
}

// Error implements the error interface.
func (e *Error) Error() string {
	text := "catalog: " + string(e.Code)
	if e.Detail != "" {
		text += ": " + e.Detail
	}
	if e.Cause != nil {
		text += ": " + e.Cause.Error()
	}
	return text
}

// Is reports whether target is the error's code.
func (e *Error) Is(target error) bool { return target == e.Code }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

func fail(code Code, format string, args ...any) error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error { return fail(ErrBadRequest, format, args...) }

// classify gives an error of the cluster a code of the catalog.
func classify(err error) error {
	var known *Error
	if err == nil || errors.As(err, &known) {
		return err
	}
	for _, code := range []yterrors.ErrorCode{yterrors.CodeAuthorizationError, yterrors.CodeAuthenticationError, yterrors.CodeUserBanned} {
		if errors.Is(err, code) {
			return &Error{Code: ErrAccessDenied, Cause: err}
		}
	}
	if errors.Is(err, yterrors.CodeMaxAttributeSizeViolation) || errors.Is(err, yterrors.CodeMaxChildCountViolation) {
		return &Error{Code: ErrBadRequest, Detail: "a limit of Cypress is exceeded", Cause: err}
	}
	return &Error{Code: ErrInternal, Cause: err}
}

func exists(err error) bool { return errors.Is(err, yterrors.CodeAlreadyExists) }
