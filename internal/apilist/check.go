// Package apilist holds the project to its promise that what a release offers stays.
//
// A listing is a sorted file with one feature to a line, in the manner of Go's own api/*.txt. Lines
// are worded so that a compatible change only adds some, and any other change loses one.
package apilist

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Mode says whether [Check] may write the listing. The values are those of MINIYT_UPDATE.
type Mode string

// The modes that write. Any other only compares.
const (
	Extend Mode = "1"     // adds lines, if none is lost
	Force  Mode = "force" // also drops lines, which is for features that no release has had
)

// Check compares the features that exist now with those that a file lists.
func Check(file string, features []string, mode Mode) error {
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
	case mode == Force, mode == Extend && len(lost) == 0:
		return os.WriteFile(file, []byte(strings.Join(features, "\n")+"\n"), 0o666)
	case len(lost) > 0:
		return fmt.Errorf("this change breaks what %s promises; keep the old form, and add the new one beside it:%s%s",
			file, marked("-", lost), marked("+", added))
	}
	return fmt.Errorf("%s lacks these lines; if they can be promised for good, run the test again with MINIYT_UPDATE=1:%s",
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
