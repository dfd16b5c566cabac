package server

import (
	"bytes"
	"strings"
	"sync"

	"github.com/miniyt/miniyt/internal/base/errs"
	_ "github.com/miniyt/miniyt/internal/codec/arrow" // registers its format, as the other two do
	"github.com/miniyt/miniyt/internal/codec/format"
	_ "github.com/miniyt/miniyt/internal/codec/protobuf"
	_ "github.com/miniyt/miniyt/internal/codec/yaml"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/proxy/httpwire"
	"github.com/miniyt/miniyt/yt/yson"
)

// formatSpec is a format as a request names it: a YSON string with attributes.
type formatSpec string

const (
	specJSON     formatSpec = "json"
	specYSON     formatSpec = "yson"
	specTextYSON formatSpec = "<format=text>yson"
)

var mediaTypes = [...]struct {
	name string
	spec formatSpec
}{
	{"application/json", specJSON},
	{"application/x-yt-yson-binary", "<format=binary>yson"},
	{"application/x-yt-yson-text", specTextYSON},
	{"application/x-yt-yson-pretty", "<format=pretty>yson"},
	{"text/tab-separated-values", "dsv"},
	{"text/x-tskv", "<line_prefix=tskv>dsv"},
	{"application/x-yamr-delimited", "<has_subkey=%false;lenval=%false>yamr"},
	{"application/x-yamr-lenval", "<has_subkey=%false;lenval=%true>yamr"},
	{"application/x-yamr-subkey-delimited", "<has_subkey=%true;lenval=%false>yamr"},
	{"application/x-yamr-subkey-lenval", "<has_subkey=%true;lenval=%true>yamr"},
}

const octetStream = "application/octet-stream"

// plainFormats spares most requests the parsing of their formats.
var plainFormats = sync.OnceValue(func() map[formatSpec]*format.Format {
	formats := map[formatSpec]*format.Format{}
	for _, spec := range []formatSpec{specJSON, specYSON, specTextYSON} {
		formats[spec], _ = format.Parse(yson.RawValue(spec))
	}
	return formats
})

func (s formatSpec) parse(role string) (*format.Format, error) {
	if f := plainFormats()[s]; f != nil {
		return f, nil
	}
	f, err := format.Parse(yson.RawValue(s))
	if err != nil {
		return nil, errs.Generic("Error parsing the %s format: %w", role, err)
	}
	return f, nil
}

// describe returns the format's name, and the form if it is YSON. They are empty if malformed.
func (s formatSpec) describe() (name, form string) {
	var node struct {
		Name string `yson:",value"`
		Form string `yson:"format,attr"`
	}
	if yson.Unmarshal([]byte(s), &node) != nil {
		return "", ""
	}
	return node.Name, node.Form
}

func (s formatSpec) mediaType() string {
	for _, m := range mediaTypes {
		if m.spec == s {
			return m.name
		}
	}
	name, form := string(s), ""
	if s != specYSON {
		name, form = s.describe()
	}
	switch {
	case name == "json" || name == "web_json":
		return "application/json"
	case name == "yson" && (form == "text" || form == "pretty"):
		return "application/x-yt-yson-" + form
	case name == "yson":
		return "application/x-yt-yson-binary"
	case name == "dsv" || name == "schemaful_dsv":
		return "text/tab-separated-values"
	}
	return octetStream
}

func (c *call) inputFormat() (*format.Format, error) {
	spec, err := c.streamSpec(c.info.Input, "input_format", httpwire.InputFormat, "Content-Type")
	if err != nil {
		return nil, err
	}
	return spec.parse("input")
}

func (c *call) outputSpec() (formatSpec, error) {
	return c.streamSpec(c.info.Output, "output_format", httpwire.OutputFormat, "Accept")
}

// streamSpec takes the format from the parameter, else the header, else the media type, else the
// kind of the stream.
func (c *call) streamSpec(kind command.Kind, param, header, mediaHeader string) (formatSpec, error) {
	if node, given := c.params[param]; given && string(node) != "#" {
		return formatSpec(node), nil
	}
	if node, err := c.headerNode(header); node != nil || err != nil {
		return formatSpec(node), err
	}
	media, _, _ := strings.Cut(c.r.Header.Get(mediaHeader), ";")
	for _, m := range mediaTypes {
		if m.name == media {
			return m.spec, nil
		}
	}
	switch kind {
	case command.Structured:
		return specJSON, nil
	case command.Tabular:
		return specTextYSON, nil
	default:
		return specYSON, nil
	}
}

// headerFormat is how the values of the protocol's headers are spelt. The zero value is YSON.
type headerFormat struct{ json *format.Format }

func parseHeaderFormat(header string) (h headerFormat, err error) {
	spec := formatSpec(header)
	switch spec {
	case specYSON, specTextYSON:
		return h, nil
	case "", specJSON:
		return headerFormat{plainFormats()[specJSON]}, nil
	}
	switch name, _ := spec.describe(); name {
	case "yson":
	case "json":
		h.json, err = spec.parse("header")
	default:
		err = errs.Generic("Header %s must name yson or json, not %.100q", httpwire.HeaderFormat, header)
	}
	return h, err
}

func (h headerFormat) read(text string) (yson.RawValue, error) {
	if h.json != nil {
		return h.json.ReadNode(strings.NewReader(text))
	}
	node := []byte(text)
	return node, yson.Valid(node)
}

// write spells YSON as text whatever form was asked for, since no other fits in a header.
func (h headerFormat) write(v any) (string, error) {
	node, err := yson.Marshal(v)
	if err != nil || h.json == nil {
		return string(node), err
	}
	var text bytes.Buffer
	err = h.json.WriteNode(&text, node)
	return httpwire.HeaderJSON(text.Bytes()), err
}
