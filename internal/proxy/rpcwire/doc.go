// Package rpcwire reads and writes the bytes of the RPC protocol: packets of the Bus, the envelope of a call,
// protobuf messages as YSON, and rows in the wire format. Integers are little-endian.
//
// A message has parts, and a nil part is the protocol's null, which differs from an empty one. What is read
// shares memory with its input, which must not change afterwards.
package rpcwire

import (
	"encoding/binary"

	"github.com/miniyt/miniyt/yt/yterrors"
)

// The codes that only this protocol has.
const (
	CodeProtocolError        yterrors.ErrorCode = 101
	CodeAuthenticationFailed yterrors.ErrorCode = 109
	CodeUnsupportedFeature   yterrors.ErrorCode = 114
)

// Memory counts the bytes that a message is about to take. An error refuses them.
type Memory interface {
	Hold(size int64) error
}

// Malformed returns the error for bytes that break the protocol.
func Malformed(format string, args ...any) error {
	return yterrors.Errorf(CodeProtocolError, format, args...)
}

var le = binary.LittleEndian
