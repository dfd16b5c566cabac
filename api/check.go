package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// mode says whether check may write the listing.
type mode struct {
	update bool // add lines, if none is lost
	force  bool // drop lines too
}

// check compares the features that exist now with those that a file lists.
func check(file string, features []string, m mode) error {
	text, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	listed := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	features = slices.Compact(slices.Sorted(slices.Values(features)))
	slices.Sort(listed)
	lost, added := without(listed, features), without(features, listed)
	switch {
	case len(lost)+len(added) == 0:
		return nil
	case m.force, m.update && len(lost) == 0:
		return os.WriteFile(file, []byte(strings.Join(features, "\n")+"\n"), 0o666)
	case len(lost) > 0:
		return fmt.Errorf("this change loses lines of api/%s; keep them, or give the upgrade step in CHANGELOG.md and use -force:%s%s",
			file, marked("-", lost), marked("+", added))
	}
	return fmt.Errorf("api/%s lacks these lines; if users need them, run `go run -C api . -update`:%s",
		file, marked("+", added))
}

func without(lines, sorted []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		_, found := slices.BinarySearch(sorted, line)
		return found
	})
}

func marked(mark string, lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString("\n" + mark + " " + line)
	}
	return text.String()
}
