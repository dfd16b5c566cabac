package yt

import (
	"context"

	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// DistributedWriteClient lets many writers, in any processes, fill one static table.
type DistributedWriteClient interface {
	sealed
	// StartDistributedWriteSession locks a table as WriteTable does, and returns a cookie for each writer.
	StartDistributedWriteSession(
		ctx context.Context, path ypath.YPath, options *StartDistributedWriteSessionOptions,
	) (DistributedWriteSessionWithCookies, error)
	// PingDistributedWriteSession starts the session's timeout anew. Nothing else does.
	PingDistributedWriteSession(
		ctx context.Context, session DistributedWriteSession, options *PingDistributedWriteSessionOptions,
	) error
	// WriteTableFragment writes rows that nobody sees until the session is finished with their result.
	WriteTableFragment(
		ctx context.Context, cookie WriteFragmentCookie, options *WriteTableFragmentOptions,
	) (TableFragmentWriter, error)
	// FinishDistributedWriteSession gives the table the fragments of results, in that order, or in the
	// order of their keys if the table is sorted. It drops all other fragments.
	FinishDistributedWriteSession(
		ctx context.Context, session DistributedWriteSession, results []WriteFragmentResult,
		options *FinishDistributedWriteSessionOptions,
	) error
}

// Signed is a value that a cluster hands out, and takes back only unchanged.
type Signed struct {
	Header    string `yson:"header"`
	Payload   string `yson:"payload"`
	Signature string `yson:"signature"`
}

// DistributedWriteSession stands for a distributed write that has started.
type DistributedWriteSession Signed

// WriteFragmentCookie lets whoever holds it write fragments in a session.
type WriteFragmentCookie Signed

// WriteFragmentResult stands for the rows of one fragment.
type WriteFragmentResult Signed

// DistributedWriteSessionWithCookies is a new session.
type DistributedWriteSessionWithCookies struct {
	Session DistributedWriteSession `yson:"session"`
	Cookies []WriteFragmentCookie   `yson:"cookies"`
}

// TableFragmentWriter writes one fragment.
type TableFragmentWriter interface {
	TableWriter
	// Result is valid once Commit has succeeded.
	Result() WriteFragmentResult
}

// StartDistributedWriteSessionOptions are the options of [DistributedWriteClient.StartDistributedWriteSession].
type StartDistributedWriteSessionOptions struct {
	// CookieCount is at most 10,000. Nil means no cookies.
	CookieCount *int `yson:"cookie_count,omitempty"`
	// SessionTimeout is how long the session lives without a ping. Nil means as long as a transaction does.
	SessionTimeout *yson.Duration `yson:"session_timeout,omitempty"`

	*TransactionOptions
}

// PingDistributedWriteSessionOptions are the options of [DistributedWriteClient.PingDistributedWriteSession].
type PingDistributedWriteSessionOptions struct{}

// WriteTableFragmentOptions are the options of [DistributedWriteClient.WriteTableFragment].
type WriteTableFragmentOptions struct {
	// TableWriter is as in [WriteTableOptions].
	TableWriter any `yson:"table_writer,omitempty"`
}

// FinishDistributedWriteSessionOptions are the options of [DistributedWriteClient.FinishDistributedWriteSession].
type FinishDistributedWriteSessionOptions struct{}
