package command

import (
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// ExecuteBatch runs several light commands in one request.
type ExecuteBatch struct {
	Call[struct {
		Results []BatchResult `yson:"results"`
	}] `yson:"-"`
	Requests []BatchPart `yson:"requests"`
	yt.ExecuteBatchOptions

	// Dialect is that of the protocol by which the batch came. Nil means the main names of the
	// commands, and their results as declared.
	Dialect Dialect `yson:"-"`
}

// Dialect is how a protocol names commands and spells their answers. Only a batch carries one across
// the seam, because its parts and their answers are still encoded.
type Dialect interface {
	// Find returns the command that has a name, or nil.
	Find(name string) *Info
	// MarshalAnswer returns the structured result of cmd in binary YSON, or nil for no answer.
	MarshalAnswer(cmd Command) (yson.RawValue, error)
}

// FindPart returns the command that a part names, or nil.
func (b *ExecuteBatch) FindPart(part BatchPart) *Info {
	if b.Dialect == nil {
		return Find(V4, part.Command)
	}
	return b.Dialect.Find(part.Command)
}

// MarshalPart returns the [BatchResult.Output] of a part that has run.
func (b *ExecuteBatch) MarshalPart(cmd Command) (yson.RawValue, error) {
	if b.Dialect == nil {
		return yson.MarshalFormat(cmd.Answer(), yson.FormatBinary)
	}
	return b.Dialect.MarshalAnswer(cmd)
}

// BatchPart is one command of a batch.
type BatchPart struct {
	Command    string        `yson:"command"`
	Parameters Params        `yson:"parameters"`
	Input      yson.RawValue `yson:"input,omitempty"`
}

// BatchResult is the answer to one part, in the dialect of the batch.
type BatchResult struct {
	Output yson.RawValue   `yson:"output,omitempty"`
	Error  *yterrors.Error `yson:"error,omitempty"`
}

func init() {
	declare[ExecuteBatch](Info{Name: "execute_batch", Volatile: true, Unwrap: "results", NoEffect: []string{"concurrency"}})
}
