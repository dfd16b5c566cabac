package command

import (
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
)

// StartDistributedWriteSession begins a write to a static table by many writers.
type StartDistributedWriteSession struct {
	Call[yt.DistributedWriteSessionWithCookies] `yson:"-"`
	Path                                        Path `yson:"path"`
	// Timeout is the name by which the Python client gives session_timeout.
	Timeout *yson.Duration `yson:"timeout,omitempty"`
	yt.StartDistributedWriteSessionOptions
}

// PingDistributedWriteSession keeps a session alive.
type PingDistributedWriteSession struct {
	Call[Empty] `yson:"-"`
	Session     yt.DistributedWriteSession `yson:"session"`
}

// WriteTableFragment stores the rows of one writer.
type WriteTableFragment struct {
	Call[yt.WriteFragmentResult] `yson:"-"`
	Cookie                       yt.WriteFragmentCookie `yson:"cookie"`
	yt.WriteTableFragmentOptions
}

// FinishDistributedWriteSession gives the table its fragments.
type FinishDistributedWriteSession struct {
	Call[Empty] `yson:"-"`
	Session     yt.DistributedWriteSession `yson:"session"`
	Results     []yt.WriteFragmentResult   `yson:"results"`
}

func init() {
	declare[StartDistributedWriteSession](Info{Name: "start_distributed_write_session", Volatile: true})
	declare[PingDistributedWriteSession](Info{Name: "ping_distributed_write_session", Volatile: true})
	declare[WriteTableFragment](Info{
		Name: "write_table_fragment", Input: Tabular, Volatile: true, Heavy: true, Streams: true,
		NoEffect: []string{"max_row_buffer_size"},
	})
	declare[FinishDistributedWriteSession](Info{Name: "finish_distributed_write_session", Volatile: true})
}
