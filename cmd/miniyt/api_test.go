package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/miniyt/miniyt/internal/apilist"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/suite"
)

func checkListing(t *testing.T, name string, features []string) {
	t.Helper()
	suite.Check(t, apilist.Check("../../api/"+name, features, apilist.Mode(os.Getenv("MINIYT_UPDATE"))))
}

func TestAPIOfCommandLine(t *testing.T) {
	checkListing(t, "cli.txt", commandFeatures(newRootCommand()))
}

func commandFeatures(cmd *cobra.Command) []string {
	features := []string{cmd.CommandPath()}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		flag := cmd.CommandPath() + " --" + f.Name
		switch c, isChoice := f.Value.(choice); {
		case isChoice:
			for _, value := range c.allowed {
				features = append(features, flag+" "+value)
			}
		case f.NoOptDefVal != "":
			features = append(features, flag)
		default:
			features = append(features, flag+" VALUE")
		}
	})
	for _, sub := range cmd.Commands() {
		features = append(features, commandFeatures(sub)...)
	}
	return features
}

func TestAPIOverHTTP(t *testing.T) {
	features := restFeatures(t)
	for _, info := range command.All() {
		for _, v := range []command.Version{command.V3, command.V4} {
			for _, name := range info.Names(v) {
				features = append(features, fmt.Sprintf("/api/v%d/%s, %s in, %s out", v, name, info.Input, info.OutputIn(v)))
			}
		}
		for _, name := range info.Parameters() {
			if !slices.Contains(info.Refused, name) {
				features = append(features, fmt.Sprintf("command %s, parameter %s", info.Name, name))
			}
		}
	}
	checkListing(t, "http.txt", features)
}

// restFeatures reads the OpenAPI file, which another test holds to the routes.
func restFeatures(t *testing.T) (features []string) {
	text, err := os.ReadFile("../../docs/openapi.json")
	suite.Check(t, err)
	var document struct{ Paths map[string]map[string]any }
	suite.Check(t, json.Unmarshal(text, &document))
	for path, item := range document.Paths {
		delete(item, "parameters")
		for method := range item {
			features = append(features, path+", "+strings.ToUpper(method))
		}
	}
	return features
}
