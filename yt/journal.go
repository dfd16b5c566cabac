package yt

import (
	"context"

	"github.com/miniyt/miniyt/yt/ypath"
)

// NodeJournal is the type of a node that holds a list of byte strings, which grows only at its end.
const NodeJournal NodeType = "journal"

// JournalClient writes and reads journals. Their rows are [JournalRow].
type JournalClient interface {
	sealed
	// WriteJournal appends rows, all of them at the writer's Commit.
	WriteJournal(ctx context.Context, path ypath.YPath, options *WriteJournalOptions) (TableWriter, error)
	// ReadJournal reads a journal. The path may have one range of row indexes.
	ReadJournal(ctx context.Context, path ypath.YPath, options *ReadJournalOptions) (TableReader, error)
	// TruncateJournal keeps the first rowCount rows. A larger count changes nothing.
	TruncateJournal(ctx context.Context, path ypath.YPath, rowCount int64, options *TruncateJournalOptions) error
}

// JournalRow is one record of a journal.
type JournalRow struct {
	Payload []byte `yson:"payload"`
}

// WriteJournalOptions are the options of [JournalClient.WriteJournal].
type WriteJournalOptions struct {
	*TransactionOptions
	*PrerequisiteOptions
}

// ReadJournalOptions are the options of [JournalClient.ReadJournal].
type ReadJournalOptions struct {
	*TransactionOptions
	*AccessTrackingOptions
}

// TruncateJournalOptions are the options of [JournalClient.TruncateJournal].
type TruncateJournalOptions struct {
	*PrerequisiteOptions
}
