package sqltime

import (
	"fmt"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr/fn"
)

const maxFormatLength = 64 << 10

// Format has the directives of DuckDB's strftime, and those of C to which DuckDB gives no meaning.
func Format(micros int64, format string) (string, error) {
	if len(format) > maxFormatLength {
		return "", errs.Generic("The format of strftime is too long: the limit is %d bytes", maxFormatLength)
	}
	t, out := Moment(micros), make([]byte, 0, 2*len(format))
	for rest := format; ; {
		for ; rest != "" && rest[0] != '%'; rest = rest[1:] {
			out = append(out, rest[0])
		}
		if rest == "" {
			return row.Freeze(out), nil
		}
		after, size := rest[1:], 1
		if strings.HasPrefix(after, "-") {
			size = 2
		}
		directive := after[:min(size, len(after))]
		out = appendDirective(out, t, directive)
		if out == nil {
			return "", errs.Generic("strftime has no directive %q; a percent sign is written %%%%", "%"+directive)
		}
		rest = after[size:]
	}
}

// appendDirective returns nil for an unknown one.
func appendDirective(out []byte, t time.Time, directive string) []byte {
	switch directive {
	case "c":
		return t.AppendFormat(out, time.DateTime)
	case "x":
		return t.AppendFormat(out, time.DateOnly)
	case "g":
		return fmt.Appendf(out, "%03d", t.Nanosecond()/1e6)
	case "n":
		return fmt.Appendf(out, "%09d", t.Nanosecond())
	case "G":
		year, _ := t.ISOWeek()
		return fmt.Appendf(out, "%04d", year)
	case "z":
		return append(out, "+00"...)
	case "Z": // a timestamp has no zone to name
		return out
	case "-d", "-m", "-y", "-j", "-H", "-I", "-M", "-S":
		start := len(out)
		out = fn.AppendDirective(out, t, directive[1])
		for len(out)-start > 1 && out[start] == '0' {
			out = append(out[:start], out[start+1:]...)
		}
		return out
	}
	if len(directive) != 1 {
		return nil
	}
	return fn.AppendDirective(out, t, directive[0])
}
