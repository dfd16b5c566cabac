package yterrors

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// Error returns one line: the messages from e down through each last inner error, then the
// innermost specific code of that chain, and its path unless a message has named it.
func (e *Error) Error() string {
	var line, path string
	code := e.Code
	for link := e; link != nil; link = link.lastInner() {
		if line != "" && link.Message != "" {
			line += ": "
		}
		line += link.Message
		if link.Code != CodeGeneric {
			code = link.Code
		}
		if p, ok := link.Attributes["path"]; ok {
			path = fmt.Sprint(p)
		}
	}
	var details []string
	if code != CodeGeneric {
		details = append(details, fmt.Sprintf("code %d", int(code)))
	}
	if !strings.Contains(line, path) {
		details = append(details, "path "+path)
	}
	if len(details) == 0 {
		return line
	}
	return line + " (" + strings.Join(details, ", ") + ")"
}

func (e *Error) lastInner() *Error {
	if len(e.InnerErrors) == 0 {
		return nil
	}
	return e.InnerErrors[len(e.InnerErrors)-1]
}

// Format prints the whole tree with its attributes for %+v, and the text of [Error.Error] otherwise.
func (e *Error) Format(f fmt.State, verb rune) {
	if verb != 'v' || !f.Flag('+') {
		_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), e.Error())
		return
	}
	var tree strings.Builder
	e.writeTree(&tree, "")
	_, _ = io.WriteString(f, strings.TrimSuffix(tree.String(), "\n"))
}

func (e *Error) writeTree(w *strings.Builder, indent string) {
	fmt.Fprintf(w, "%s%s (code %d)\n", indent, e.Message, int(e.Code))
	for _, name := range slices.Sorted(maps.Keys(e.Attributes)) {
		fmt.Fprintf(w, "%s  %s: %v\n", indent, name, e.Attributes[name])
	}
	for _, inner := range e.InnerErrors {
		if inner != nil {
			inner.writeTree(w, indent+"    ")
		}
	}
}
