package main

import (
	"fmt"
	"strings"

	"github.com/miniyt/miniyt/internal/base/textfile"
	"github.com/miniyt/miniyt/server"
)

func readTokens(path string) (map[string]string, error) {
	return readCredentials(path, "USER TOKEN", func(fields []string) string { return fields[0] })
}

func readAccessKeys(path string) (map[string]server.AccessKey, error) {
	return readCredentials(path, "USER KEY_ID SECRET", func(fields []string) server.AccessKey {
		return server.AccessKey{User: fields[0], Secret: fields[2]}
	})
}

// readCredentials reads lines with the fields that layout names, and keys them by the second. Its
// errors give line numbers and never the text.
func readCredentials[V any](path, layout string, value func(fields []string) V) (map[string]V, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	credentials, names := map[string]V{}, strings.Fields(layout)
	for i, line := range strings.Split(text, "\n") {
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		if len(fields) != len(names) {
			return nil, fmt.Errorf("%s:%d: want %s", path, i+1, layout)
		}
		if _, taken := credentials[fields[1]]; taken {
			return nil, fmt.Errorf("%s:%d: the %s is on an earlier line too", path, i+1, names[1])
		}
		credentials[fields[1]] = value(fields)
	}
	if len(credentials) == 0 {
		return nil, fmt.Errorf("%s holds no credentials", path)
	}
	return credentials, nil
}
