// Package yterrors holds the errors of YTsaurus: trees of coded messages with attributes.
//
// Test for a kind of failure with errors.Is(err, yterrors.CodeResolveError), and reach the details
// with errors.As or [FindErrorCode]. The verb %v prints an error on one line; %+v prints its tree.
package yterrors

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
)

// Error is one node of an error tree. Its tags give the shape that crosses the wire.
type Error struct {
	Code        ErrorCode      `yson:"code" json:"code"`
	Message     string         `yson:"message" json:"message"`
	Attributes  map[string]any `yson:"attributes" json:"attributes,omitempty"`
	InnerErrors []*Error       `yson:"inner_errors,omitempty" json:"inner_errors,omitempty"`

	cause error // the Go error that this one was converted from
}

// Errorf returns an error with a formatted message. The operand of each %w becomes an inner error;
// a format that ends in ": %w" leaves that part out of the message, since printing adds it back.
func Errorf(code ErrorCode, format string, args ...any) *Error {
	formatted := fmt.Errorf(format, args...)
	e := &Error{Code: code, Message: formatted.Error()}
	wrapped := unwrap(formatted)
	for _, inner := range wrapped {
		e.InnerErrors = append(e.InnerErrors, Convert(inner))
	}
	if len(wrapped) > 0 && strings.HasSuffix(format, ": %w") {
		e.Message = strings.TrimSuffix(e.Message, ": "+wrapped[len(wrapped)-1].Error())
	}
	return e
}

// With returns a copy of e that has one more attribute.
func (e *Error) With(name string, value any) *Error {
	c := *e
	c.Attributes = make(map[string]any, len(e.Attributes)+1)
	maps.Copy(c.Attributes, e.Attributes)
	c.Attributes[name] = value
	return &c
}

// Convert returns err as a tree, or nil for nil. An *Error is returned as it is. A cancelled context
// gets [CodeCanceled], a missed deadline [CodeTimeout], and any other error the code of what it
// wraps, or [CodeGeneric]. The result matches whatever err matched in errors.Is and errors.As.
func Convert(err error) *Error {
	switch err := err.(type) { //nolint:errorlint // Only the outermost error is meant.
	case nil:
		return nil
	case *Error:
		return err
	case ErrorCode:
		return &Error{Code: err, Message: err.Error()}
	}
	e := &Error{Code: CodeGeneric, Message: err.Error(), cause: err}
	var code ErrorCode
	switch {
	case errors.As(err, new(*Error)):
		for _, inner := range unwrap(err) {
			e.InnerErrors = append(e.InnerErrors, Convert(inner))
		}
		if len(e.InnerErrors) == 1 {
			if e.Message == unwrap(err)[0].Error() { // a wrapper that adds nothing, as errors.Join may be
				return e.InnerErrors[0]
			}
			e.Code = e.InnerErrors[0].Code
			e.Message = strings.TrimSuffix(e.Message, ": "+unwrap(err)[0].Error())
		}
	case errors.As(err, &code):
		e.Code = code
	case errors.Is(err, context.Canceled):
		e.Code = CodeCanceled
	case errors.Is(err, context.DeadlineExceeded):
		e.Code = CodeTimeout
	}
	return e
}

func unwrap(err error) []error {
	if many, ok := err.(interface{ Unwrap() []error }); ok {
		return many.Unwrap()
	}
	if inner := errors.Unwrap(err); inner != nil {
		return []error{inner}
	}
	return nil
}

// Is reports whether target is the code of this node. [CodeCanceled] and [CodeTimeout] also match
// the errors of package context, so that those survive the wire.
func (e *Error) Is(target error) bool {
	if code, ok := target.(ErrorCode); ok {
		return code == e.Code
	}
	return e.Code == CodeCanceled && target == context.Canceled ||
		e.Code == CodeTimeout && target == context.DeadlineExceeded
}

// Unwrap returns the inner errors, and the Go error that e was converted from, if any.
func (e *Error) Unwrap() []error {
	var all []error
	for _, inner := range e.InnerErrors {
		if inner != nil {
			all = append(all, inner)
		}
	}
	if e.cause != nil {
		all = append(all, e.cause)
	}
	return all
}

// ErrorAttr is a named value for [Err].
type ErrorAttr struct {
	Name  string
	Value any
}

// Attr returns an attribute for [Err].
func Attr(name string, value any) ErrorAttr { return ErrorAttr{Name: name, Value: value} }

// Err builds an *Error from any mix of an [ErrorCode] (by default [CodeGeneric]), a message, values
// of [Attr] and inner errors. Any other argument is printed into the message.
func Err(args ...any) error {
	e := &Error{Code: CodeGeneric}
	var words []string
	for _, arg := range args {
		switch arg := arg.(type) {
		case nil:
		case ErrorCode:
			e.Code = arg
		case ErrorAttr:
			e = e.With(arg.Name, arg.Value)
		case error:
			e.InnerErrors = append(e.InnerErrors, Convert(arg))
		default:
			words = append(words, fmt.Sprint(arg))
		}
	}
	e.Message = strings.Join(words, " ")
	return e
}

// find returns the first node of err's tree, outermost first, that satisfies match.
func find(err error, match func(*Error) bool) *Error {
	if e, ok := err.(*Error); ok { //nolint:errorlint // The loop below does the unwrapping.
		if e == nil || match(e) {
			return e
		}
	}
	for _, inner := range unwrap(err) {
		if e := find(inner, match); e != nil {
			return e
		}
	}
	return nil
}

// FindErrorCode returns the outermost error with this code in err's tree, or nil.
func FindErrorCode(err error, code ErrorCode) *Error {
	return find(err, func(e *Error) bool { return e.Code == code })
}

// ContainsErrorCode reports whether any error in err's tree has this code.
func ContainsErrorCode(err error, code ErrorCode) bool { return FindErrorCode(err, code) != nil }

// ContainsResolveError reports whether err says that a node, attribute or object is missing.
func ContainsResolveError(err error) bool { return ContainsErrorCode(err, CodeResolveError) }

// ContainsAlreadyExistsError reports whether err says that a node or object exists.
func ContainsAlreadyExistsError(err error) bool { return ContainsErrorCode(err, CodeAlreadyExists) }

// ContainsMessageRE reports whether any message in err's tree matches re.
func ContainsMessageRE(err error, re *regexp.Regexp) bool {
	return find(err, func(e *Error) bool { return re.MatchString(e.Message) }) != nil
}
