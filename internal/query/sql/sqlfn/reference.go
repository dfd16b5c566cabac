package sqlfn

import (
	"fmt"
	"strings"
)

// Reference returns the tables of docs/sql-functions.md.
func Reference() string {
	var page strings.Builder
	for _, s := range sections() {
		fmt.Fprintf(&page, "\n## %s\n\n", s.title)
		if s.intro != "" {
			fmt.Fprintf(&page, "%s\n\n", s.intro)
		}
		page.WriteString("| function | gives | also called |\n| --- | --- | --- |\n")
		for _, e := range s.entries {
			names := strings.Fields(e.names)
			others := ""
			if len(names) > 1 {
				others = "`" + strings.Join(names[1:], "`, `") + "` "
			}
			doc := strings.ReplaceAll(e.doc, "|", `\|`)
			fmt.Fprintf(&page, "| `%s(%s)` | %s | %s|\n", names[0], e.params, doc, others)
		}
	}
	return page.String()
}
