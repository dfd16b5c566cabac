package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// cliFeatures builds the miniyt command, and lists the subcommands and flags that its help shows.
func cliFeatures() ([]string, error) {
	dir, err := os.MkdirTemp("", "miniyt-api")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "miniyt.exe")
	if _, err := output("go", "build", "-ldflags=-s", "-o", binary, "./cmd/miniyt"); err != nil {
		return nil, err
	}
	return commandFeatures(binary, nil)
}

var (
	subcommandLine = regexp.MustCompile(`^  ([a-z][\w-]*) `)
	flagLine       = regexp.MustCompile(`^ +(?:-\w, )?(--[\w-]+)(?: (\S+))?  `)
)

func commandFeatures(binary string, path []string) ([]string, error) {
	help, err := output(binary, append(slices.Clone(path), "--help")...)
	if err != nil {
		return nil, err
	}
	name := strings.Join(append([]string{"miniyt"}, path...), " ")
	features, section := []string{name}, ""
	for _, line := range help {
		if !strings.HasPrefix(line, " ") {
			section = line
		}
		if m := subcommandLine.FindStringSubmatch(line); m != nil && section == "Available Commands:" {
			below, err := commandFeatures(binary, append(slices.Clone(path), m[1]))
			if err != nil {
				return nil, err
			}
			features = append(features, below...)
		}
		if m := flagLine.FindStringSubmatch(line); m != nil && strings.HasSuffix(section, "Flags:") {
			features = append(features, flagFeatures(name+" "+m[1], m[2])...)
		}
	}
	return features, nil
}

// flagFeatures gives each choice of a flag a line, and leaves out what help calls any other value.
func flagFeatures(flag, value string) (features []string) {
	switch {
	case value == "":
		return []string{flag}
	case !strings.Contains(value, "|"):
		return []string{flag + " VALUE"}
	}
	for choice := range strings.SplitSeq(value, "|") {
		features = append(features, flag+" "+choice)
	}
	return features
}
