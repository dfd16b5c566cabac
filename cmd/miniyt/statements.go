package main

import "strings"

// enclosures are the parts of SQL within which a semicolon ends nothing.
var enclosures = [...]struct {
	open, end string
	comment   bool
}{{"--", "\n", true}, {"/*", "*/", true}, {"'", "'", false}, {`"`, `"`, false}, {"`", "`", false}, {"[", "]", false}}

// splitStatements returns the statements that a semicolon ends, and the unfinished one after them.
// Space and comments alone are no statement.
func splitStatements(text string) (statements []string, rest string) {
	start, blank := 0, true
	for i := 0; i < len(text); {
		length, comment := tokenAt(text[i:])
		if text[i] == ';' {
			if !blank {
				statements = append(statements, strings.TrimSpace(text[start:i]))
			}
			start, blank = i+1, true
		} else if !comment && text[i] > ' ' {
			blank = false
		}
		i += length
	}
	if blank {
		return statements, ""
	}
	return statements, strings.TrimLeft(text[start:], " \t\r\n")
}

// tokenAt returns the length of the enclosure that text starts with, or 1.
func tokenAt(text string) (length int, comment bool) {
	for _, e := range enclosures {
		if body, ok := strings.CutPrefix(text, e.open); ok {
			if i := strings.Index(body, e.end); i >= 0 {
				return len(e.open) + i + len(e.end), e.comment
			}
			return len(text), e.end == "\n"
		}
	}
	return 1, false
}
