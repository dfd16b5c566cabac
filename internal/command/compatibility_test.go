package command_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/proxy/httpwire"
)

const (
	compatibilityPage = "../../docs/compatibility.md"
	generatedMark     = "<!-- The rest is generated: MINIYT_UPDATE=1 go test ./internal/command -->\n"
)

// parameterGroups are named once on the page, since most commands take some of them whole.
var parameterGroups = []struct {
	name       string
	parameters []string
}{
	{"TX", []string{"transaction_id", "ping", "ping_ancestor_transactions"}},
	{"MUT", []string{"mutation_id", "retry"}},
	{"PRE", []string{"prerequisite_transaction_ids", "prerequisite_revisions"}},
	{"ACC", []string{"suppress_access_tracking", "suppress_modification_tracking", "suppress_expiration_timeout_renewal"}},
}

func TestCompatibilityPageIsCurrent(t *testing.T) {
	page, err := os.ReadFile(compatibilityPage)
	if err != nil {
		t.Fatal(err)
	}
	written, generated, found := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), generatedMark)
	switch want := commandTables(); {
	case !found:
		t.Fatalf("%s lacks the line %s", compatibilityPage, generatedMark)
	case generated == want:
	case os.Getenv("MINIYT_UPDATE") != "1":
		t.Errorf("%s does not match the command table; run MINIYT_UPDATE=1 go test ./internal/command", compatibilityPage)
	default:
		if err := os.WriteFile(compatibilityPage, []byte(written+generatedMark+want), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func commandTables() string {
	var text strings.Builder
	text.WriteString("\n| group | parameters |\n| --- | --- |\n")
	for _, group := range parameterGroups {
		fmt.Fprintf(&text, "| %s | %s |\n", group.name, codeList(group.parameters))
	}
	for _, extra := range []bool{false, true} {
		if extra {
			text.WriteString("\n## Extensions\n\nA cluster lacks these commands.\n")
		}
		text.WriteString("\n| command | in, out | honoured | accepted without effect | refused |\n| --- | --- | --- | --- | --- |\n")
		for _, info := range command.All() {
			if info.Extra == extra {
				fmt.Fprintf(&text, "| %s | %s | %s | %s | %s |\n",
					namesCell(info), kindsCell(info), honouredCell(info), codeList(info.NoEffect), codeList(info.Unsupported().Names()))
			}
		}
	}
	return text.String()
}

func namesCell(info *command.Info) string {
	cell := codeList(append([]string{info.Name}, info.Aliases...))
	if info.Only == command.RPC {
		return cell + " (RPC only)"
	}
	if info.Only != 0 {
		return fmt.Sprintf("%s (v%d only)", cell, info.Only)
	}
	if info.V3Name != "" {
		return fmt.Sprintf("%s (v3: `%s`)", cell, info.V3Name)
	}
	return cell
}

func kindsCell(info *command.Info) string {
	words := map[command.Kind]string{
		command.Null: "-", command.Structured: "value", command.Tabular: "rows", command.Binary: "bytes",
	}
	return words[info.Input] + ", " + words[httpwire.V3.Output(info)]
}

func honouredCell(info *command.Info) string {
	names := without(info.Parameters(), info.NoEffect)
	var groups []string
	for _, group := range parameterGroups {
		if rest := without(names, group.parameters); len(rest)+len(group.parameters) == len(names) {
			names, groups = rest, append(groups, group.name)
		}
	}
	if len(names) > 0 {
		groups = slices.Insert(groups, 0, codeList(names))
	}
	return strings.Join(groups, ", ")
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

func codeList(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "`" + strings.Join(names, "`, `") + "`"
}
