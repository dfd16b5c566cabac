package command

import "github.com/miniyt/miniyt/yt"

// GenerateTimestamp asks for a fresh timestamp.
type GenerateTimestamp struct {
	Call[struct {
		Timestamp yt.Timestamp `yson:"timestamp"`
	}] `yson:"-"`

	// Count, if above 1, asks for so many timestamps in a row, of which the answer is the first.
	Count int `yson:"-"`
}

// ParseYPath turns the inline syntax of a path into attributes.
type ParseYPath struct {
	Call[struct {
		Path Path `yson:"path"`
	}] `yson:"-"`
	Path Path `yson:"path"`
}

// GetSupportedFeatures lists the types and codecs that a cluster knows.
type GetSupportedFeatures struct {
	Call[struct {
		Features map[string]any `yson:"features"`
	}] `yson:"-"`
}

func init() {
	declare[GenerateTimestamp](Info{Name: "generate_timestamp", Unwrap: "timestamp"})
	declare[ParseYPath](Info{Name: "parse_ypath", Unwrap: "path"})
	declare[GetSupportedFeatures](Info{Name: "get_supported_features"})
}
