package ytcase

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Cluster is what cases run against. It speaks the proxy protocol on its own, sharing no code with
// the server, so that the two cannot agree on a mistake. One goroutine uses it at a time.
type Cluster struct {
	URL       string
	Transport http.RoundTripper
	// Advance moves the cluster's clock forward.
	Advance func(time.Duration)

	commands []descriptor // from /api/v4, on first use
}

type descriptor struct {
	Name     string `json:"name"`
	Input    string `json:"input_type"`
	Output   string `json:"output_type"`
	Volatile bool   `json:"is_volatile"`
}

type request struct {
	command  string
	user     string
	params   map[string]any
	hasInput bool
	input    any
	raw      bool // rows, or a value in the step's own format, are wanted as bytes
}

const textYSON = "<format=text>yson"

// call returns a *yterrors.Error only if the cluster refused the command.
func (c *Cluster) call(ctx context.Context, req request) (any, error) {
	d, err := c.describe(ctx, req.command)
	if err != nil {
		return nil, err
	}
	header := http.Header{}
	header.Set("X-YT-Header-Format", textYSON)
	header.Set("X-YT-Parameters", dump(req.params))
	header.Set("X-YT-Input-Format", textYSON)
	header.Set("X-YT-Output-Format", textYSON)
	if req.user != "" {
		header.Set("X-YT-User-Name", req.user)
	}
	method := http.MethodGet
	if d.Input != "null" {
		method = http.MethodPut
	} else if d.Volatile {
		method = http.MethodPost
	}
	output, err := c.send(ctx, method, "/api/v4/"+d.Name, header, req.body(d))
	if err != nil {
		return nil, err
	}
	return req.decode(d, output)
}

func (c *Cluster) describe(ctx context.Context, name string) (descriptor, error) {
	if c.commands == nil {
		list, err := c.send(ctx, http.MethodGet, "/api/v4", http.Header{}, "")
		if err == nil {
			err = json.Unmarshal(list, &c.commands)
		}
		if err != nil {
			return descriptor{}, fmt.Errorf("listing commands: %s", err.Error())
		}
	}
	i := slices.IndexFunc(c.commands, func(d descriptor) bool { return d.Name == name })
	if i < 0 {
		return descriptor{}, fmt.Errorf("the proxy does not list %s", name)
	}
	return c.commands[i], nil
}

func (c *Cluster) send(ctx context.Context, method, path string, header http.Header, body string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = header
	req.Header.Set("Accept-Encoding", "identity")
	resp, err := c.Transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	output, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	if text := cmp.Or(resp.Header.Get("X-YT-Error"), resp.Trailer.Get("X-YT-Error")); text != "" {
		refusal := new(yterrors.Error)
		if err := json.Unmarshal([]byte(text), refusal); err != nil {
			return nil, fmt.Errorf("X-YT-Error: %w", err)
		}
		return nil, refusal
	}
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("HTTP %d without X-YT-Error: %.200q", resp.StatusCode, output)
	}
	return output, nil
}

func (r request) body(d descriptor) string {
	if !r.hasInput {
		return ""
	}
	structured := d.Input == "structured"
	if bytes, ok := r.input.(string); ok && (!structured || r.params["input_format"] != nil) {
		return bytes
	}
	rows, ok := r.input.([]any)
	if structured || !ok {
		return dump(r.input)
	}
	var body strings.Builder
	for _, row := range rows {
		body.WriteString(dump(row) + ";\n")
	}
	return body.String()
}

func (r request) decode(d descriptor, output []byte) (value any, err error) {
	tabular := d.Output == "tabular"
	switch {
	case d.Output == "binary" || r.raw && (tabular || r.params["output_format"] != nil):
		return string(output), nil
	case tabular:
		output = slices.Concat([]byte("["), output, []byte("]"))
	case len(output) == 0:
		return nil, nil
	}
	if err := yson.Unmarshal(output, &value); err != nil {
		return nil, fmt.Errorf("malformed answer %.200q: %s", output, err.Error())
	}
	if d.Name != "exists" && (d.Name != "get" && d.Name != "list" || r.params["return_only_value"] == true) {
		return value, nil
	}
	wrapper, _ := value.(map[string]any)
	value, ok := wrapper["value"]
	if !ok {
		return nil, fmt.Errorf("v4 wraps this answer in {value=...}, got %s", output)
	}
	return value, nil
}
