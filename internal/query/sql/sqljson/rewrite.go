package sqljson

import (
	"context"
	"strings"
)

// AppendPatched appends what a merge patch, as RFC 7396 defines it, makes of a compact value.
func AppendPatched(dst []byte, value, patch string) []byte {
	if !IsObject(patch) {
		return append(dst, patch...)
	}
	patched, old := map[string]bool{}, map[string]string{}
	for name := range Members(patch) {
		patched[name] = true
	}
	dst = append(dst, '{')
	for name, member := range Members(value) {
		if patched[name] {
			old[name] = member
		} else {
			dst = append(AppendName(dst, name), member...)
		}
	}
	for name, member := range Members(patch) {
		if member != "null" && patched[name] {
			dst = AppendPatched(AppendName(dst, name), old[name], member)
		}
		patched[name] = false
	}
	return append(dst, '}')
}

// Contains reports whether a compact value, or any part of it, has all that wanted has. That may take
// the product of their sizes, so it gives up once ctx is done.
func Contains(ctx context.Context, value, wanted string) bool {
	if covers(ctx, value, wanted) {
		return true
	}
	for item := range Items(value) {
		if ctx.Err() != nil || Contains(ctx, item, wanted) {
			return true
		}
	}
	for _, member := range Members(value) {
		if ctx.Err() != nil || Contains(ctx, member, wanted) {
			return true
		}
	}
	return false
}

func covers(ctx context.Context, value, wanted string) bool {
	if !IsArray(wanted) && !IsObject(wanted) || value == "" || value[0] != wanted[0] {
		return value == wanted
	}
	for name, part := range Members(wanted) {
		if member, _ := Member(value, name); ctx.Err() != nil || !covers(ctx, member, part) {
			return false
		}
	}
	for part := range Items(wanted) {
		found := false
		for item := range Items(value) {
			found = found || covers(ctx, item, part)
		}
		if !found || ctx.Err() != nil {
			return false
		}
	}
	return true
}

// AppendPretty appends a compact value with a line for each part. It stops once dst is over limit bytes.
func AppendPretty(dst []byte, value string, limit int) []byte {
	depth := 0
	newLine := func() { dst = append(append(dst, '\n'), strings.Repeat("    ", max(depth, 0))...) }
	for value != "" && len(dst) <= limit {
		n := 1
		switch {
		case IsString(value):
			n = stringLength(value)
		case strings.HasPrefix(value, "[]"), strings.HasPrefix(value, "{}"):
			n = 2
		case value[0] == ']', value[0] == '}':
			depth--
			newLine()
		}
		dst = append(dst, value[:n]...)
		switch value[:n] {
		case "[", "{":
			depth++
			newLine()
		case ",":
			newLine()
		case ":":
			dst = append(dst, ' ')
		}
		value = value[n:]
	}
	return dst
}
