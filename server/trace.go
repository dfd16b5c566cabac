package server

import (
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/miniyt/miniyt/yt/guid"
)

// traceID returns the trace of a traceparent header, "[version-]trace-span-flags", or a new one if the
// header is absent or malformed.
func traceID(traceparent string) guid.GUID {
	parts := strings.SplitN(traceparent, "-", 5)
	if len(parts) == 4 {
		parts = parts[1:]
	}
	if len(parts) != 3 || len(parts[0]) != 32 || len(parts[1]) != 16 || len(parts[2]) != 2 {
		return guid.New()
	}
	fields, err := hex.DecodeString(strings.Join(parts, ""))
	if err != nil {
		return guid.New()
	}
	return guid.FromHalves(binary.BigEndian.Uint64(fields), binary.BigEndian.Uint64(fields[8:]))
}
