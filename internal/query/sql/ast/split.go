package ast

import (
	"slices"
	"strings"
)

// Split returns the statements of a script that a semicolon ends, and the unfinished one after them.
// Space and comments alone are no statement.
func Split(script string) (statements []string, rest string) {
	start, blank := 0, true
	for text := skipBlanks(script); text != ""; text = skipBlanks(text) {
		t, length, problem := firstToken(text)
		if problem != "" {
			length = skipped(text)
		}
		at := len(script) - len(text)
		text = text[length:]
		if t.key != ";" {
			blank = false
			continue
		}
		if !blank {
			statements = append(statements, strings.TrimSpace(script[start:at]))
		}
		start, blank = at+1, true
	}
	if blank {
		return statements, ""
	}
	return statements, strings.TrimLeftFunc(script[start:], isBlank)
}

// skipped returns how much to pass over of a text that starts with no token. What is not closed
// takes all the rest; other faults are left for the parser to name.
func skipped(text string) int {
	if strings.ContainsAny(text[:1], "'\"`[") || strings.HasPrefix(text, "/*") {
		return len(text)
	}
	return max(wordLength(text), 1)
}

var controlWords = []string{"begin", "start", "commit", "end", "rollback", "abort"}

// ControlOf returns the verb of a text that is just BEGIN, COMMIT or ROLLBACK, and "" for any other.
func ControlOf(text string) string {
	first := skipBlanks(text)
	word := first[:wordLength(first)]
	if !slices.ContainsFunc(controlWords, func(control string) bool { return strings.EqualFold(word, control) }) {
		return ""
	}
	script, err := Parse(text)
	if err != nil || len(script.Statements) > 1 {
		return ""
	}
	return script.Statements[0].Action.(*Control).Verb
}
