package command

import "github.com/miniyt/miniyt/yt"

// GenerateTimestamp asks for a fresh timestamp.
type GenerateTimestamp struct {
	Call[struct {
		Timestamp yt.Timestamp `yson:"timestamp"`
	}] `yson:"-"`
}

func init() {
	declare[GenerateTimestamp](Info{Name: "generate_timestamp", Unwrap: "timestamp"})
}
