package miniyt_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/test/suite"
)

var (
	markdownCode    = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	markdownLink    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`) // a URL has a colon, and does not match
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)`)
	markdownGo      = regexp.MustCompile("(?s)```go\n(.*?)```")
	errorRow        = regexp.MustCompile("(?m)^\\| `(Code\\w+)` \\| (\\d+) \\|")
	notInAnchor     = regexp.MustCompile(`[^\w -]`)
)

func TestLinksOfTheManualLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob("docs/*.md")
	suite.Check(t, err)
	readme := readText(t, "README.md")
	for _, page := range pages {
		if !strings.Contains(readme, "("+filepath.ToSlash(page)+")") {
			t.Errorf("the README does not lead to %s", page)
		}
	}
	for _, page := range append(pages, "README.md", "CONTRIBUTING.md", "CHANGELOG.md") {
		for _, link := range markdownLink.FindAllStringSubmatch(markdownCode.ReplaceAllString(readText(t, page), ""), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(readText(t, target)), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}

func goBlocks(t *testing.T, page string) (blocks []string) {
	for _, block := range markdownGo.FindAllStringSubmatch(readText(t, page), -1) {
		blocks = append(blocks, block[1])
	}
	return blocks
}

func TestEachGuideIsItsExample(t *testing.T) {
	for guide, file := range map[string]string{"service": "main.go", "analytics": "main.go", "testing": "visits_test.go"} {
		program := strings.Join(goBlocks(t, "docs/guide-"+guide+".md"), "\n")
		if program == "" || !strings.HasSuffix(readText(t, "examples/guide-"+guide+"/"+file), program) {
			t.Errorf("the guide %s differs from its example", guide)
		}
	}
}

func TestIntroductoryPagesShowOnlyTestedCode(t *testing.T) {
	tested := readText(t, "readme_test.go") + readText(t, "manual_test.go")
	for _, page := range []string{"README.md", "docs/errors.md", "docs/production.md", "docs/porting.md", "docs/moving-to-a-cluster.md"} {
		for line := range strings.Lines(strings.Join(goBlocks(t, page), "")) {
			if !strings.Contains(tested, strings.TrimPrefix(strings.TrimSpace(line), "if ")) {
				t.Errorf("no test has the line %q of %s", line, page)
			}
		}
	}
}

func TestThePageOfErrorsHasTheirNumbers(t *testing.T) {
	declared := strings.Join(strings.Fields(readText(t, "yt/yterrors/codes.go")), " ")
	for _, row := range errorRow.FindAllStringSubmatch(readText(t, "docs/errors.md"), -1) {
		if !strings.Contains(declared, row[1]+" ErrorCode = "+row[2]+" ") {
			t.Errorf("%s is not %s", row[1], row[2])
		}
	}
}

func anchors(page string) (names []string) {
	for _, heading := range markdownHeading.FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return names
}

func readText(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	suite.Check(t, err)
	return string(text)
}
