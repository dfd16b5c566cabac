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
}

// BatchPart is one command of a batch.
type BatchPart struct {
	Command    string        `yson:"command"`
	Parameters Params        `yson:"parameters"`
	Input      yson.RawValue `yson:"input,omitempty"`
}

// BatchResult is the answer to one part, in the API version of the batch.
type BatchResult struct {
	Output yson.RawValue   `yson:"output,omitempty"`
	Error  *yterrors.Error `yson:"error,omitempty"`
}

func init() {
	declare[ExecuteBatch](Info{Name: "execute_batch", Volatile: true, Unwrap: "results", NoEffect: []string{"concurrency"}})
}
