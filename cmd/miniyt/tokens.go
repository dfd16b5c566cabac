package main

import (
	"fmt"
	"os"
	"strings"
)

// readTokens reads lines of a user and a token. Its errors give line numbers and never the text.
func readTokens(path string) (map[string]string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	tokens := map[string]string{}
	for i, line := range strings.Split(string(text), "\n") {
		switch fields := strings.Fields(line); {
		case len(fields) == 0 || strings.HasPrefix(fields[0], "#"):
		case len(fields) != 2:
			return nil, fmt.Errorf("%s:%d: want a user and a token", path, i+1)
		case tokens[fields[1]] != "":
			return nil, fmt.Errorf("%s:%d: the token is on an earlier line too", path, i+1)
		default:
			tokens[fields[1]] = fields[0]
		}
	}
	if len(tokens) == 0 {
		return nil, fmt.Errorf("%s holds no tokens", path)
	}
	return tokens, nil
}
