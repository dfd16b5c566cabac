// Package errs makes the errors that have no code of their own, which is most of them.
package errs

import "github.com/miniyt/miniyt/yt/yterrors"

// Generic is [yterrors.Errorf] with the code 1.
func Generic(format string, args ...any) *yterrors.Error {
	return yterrors.Errorf(yterrors.CodeGeneric, format, args...)
}

// Closed is the answer of an instance after its Close.
func Closed() error { return Generic("miniyt is closed") }

// MissingParameter refuses a command that lacks a required parameter.
func MissingParameter(name string) error { return Generic("Missing required parameter /%s", name) }

// BadParameter refuses the value of a parameter.
func BadParameter(name string, cause error) error {
	return Generic("Error reading parameter /%s: %w", name, cause)
}
