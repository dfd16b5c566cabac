package format

import (
	"io"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// Options is the attributes of one format, with yson tags. What else it implements, of the interfaces
// of this file, says what the format can do.
type Options interface {
	// Check validates the options once they are decoded, and prepares what follows from them.
	Check() error
	// NewEncoder takes the schemas as [Format.NewWriter] does.
	NewEncoder(tables []*schema.Schema) (Encoder, error)
}

type tableInput interface {
	NewDecoder(in io.Reader, to *Target) (Decoder, error)
}

type nodeInput interface {
	ReadNode(in io.Reader) (yson.RawValue, error)
}

type nodeOutput interface {
	AppendNode(dst []byte, node yson.RawValue) ([]byte, error)
}

// speller is a format whose decoder does not spell values as its attributes ask.
type speller interface {
	Spelling(asked typecheck.Options) typecheck.Options
}

// known gives the default options of each format. It is nil for one that the program does not link.
var known = map[string]func() Options{
	"yson":          func() Options { return &ysonOptions{Format: "binary"} },
	"json":          func() Options { return defaultJSON() },
	"dsv":           func() Options { return defaultDSV() },
	"schemaful_dsv": func() Options { return defaultSchemafulDSV() },
	"yamr":          func() Options { return defaultYAMR() },
	"yamred_dsv":    func() Options { return defaultYAMRedDSV() },
	"web_json":      func() Options { return defaultWebJSON() },
	"skiff":         func() Options { return new(skiffOptions) },
	"blob":          func() Options { return defaultBlob() },
	"arrow":         nil,
	"protobuf":      nil,
	"yaml":          nil,
}

// Register adds a format, given its default options. It is for init functions only.
func Register(name string, defaults func() Options) { known[name] = defaults }

func defaults(name string) (Options, error) {
	create, ok := known[name]
	if !ok {
		return nil, errs.Generic("Invalid format name %q", name)
	}
	if create == nil {
		return nil, errs.Generic(`Format %q is not linked into this program; add import _ "github.com/miniyt/miniyt/server"`, name)
	}
	return create(), nil
}

// StoredSpelling is the spelling of a decoder that gives values in their stored form, or composites
// by name. It keeps the conversions that were asked for.
func StoredSpelling(asked typecheck.Options) typecheck.Options {
	asked.ComplexTypeMode, asked.StringKeyedDictMode = "", ""
	asked.DecimalMode, asked.TimeMode, asked.UUIDMode = "", "", ""
	return asked
}
