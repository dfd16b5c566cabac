// Package httpwire holds what the server and the remote driver agree on: the headers of the proxy
// protocol, and how it spells errors and the answers of each version.
package httpwire

import (
	"errors"
	"fmt"
	"unicode/utf16"
)

// The headers of the protocol, spelt as net/http stores them.
const (
	HeaderFormat       = "X-Yt-Header-Format"
	Parameters         = "X-Yt-Parameters"
	InputFormat        = "X-Yt-Input-Format"
	OutputFormat       = "X-Yt-Output-Format"
	UserName           = "X-Yt-User-Name"
	RequestID          = "X-Yt-Request-Id"
	TraceID            = "X-Yt-Trace-Id"
	Proxy              = "X-Yt-Proxy"
	ResponseParameters = "X-Yt-Response-Parameters"
	Error              = "X-Yt-Error"
	ResponseCode       = "X-Yt-Response-Code"
	ResponseMessage    = "X-Yt-Response-Message"
)

// ErrDropped is how a driver makes the server close the connection instead of answering.
var ErrDropped = errors.New("the connection was dropped")

// HeaderJSON rewrites compact JSON as one line of ASCII with the same meaning.
func HeaderJSON(json []byte) string {
	out := make([]byte, 0, len(json))
	for _, r := range string(json) {
		switch {
		case r < ' ': // JSON has these only between tokens
		case r < 0x7f:
			out = append(out, byte(r))
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
	}
	return string(out)
}
