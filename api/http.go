package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/proxy/httpwire"
)

// httpFeatures lists the commands of the protocol with the parameters that they accept, and the
// catalog's REST routes.
func httpFeatures() ([]string, error) {
	features, err := restFeatures()
	for _, info := range command.All() {
		for _, v := range []httpwire.API{httpwire.V3, httpwire.V4} {
			for _, name := range v.Names(info) {
				features = append(features, fmt.Sprintf("/api/v%d/%s, %s in, %s out", v, name, info.Input, v.Output(info)))
			}
		}
		for _, name := range info.Parameters() {
			features = append(features, fmt.Sprintf("command %s, parameter %s", info.Name, name))
		}
	}
	return features, err
}

// restFeatures reads the OpenAPI file, which a test of the server holds to the routes.
func restFeatures() (features []string, err error) {
	text, err := os.ReadFile(filepath.Join(checkout, "docs", "openapi.json"))
	if err != nil {
		return nil, err
	}
	var document struct{ Paths map[string]map[string]any }
	if err := json.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	for path, item := range document.Paths {
		delete(item, "parameters")
		for method := range item {
			features = append(features, path+", "+strings.ToUpper(method))
		}
	}
	return features, nil
}
