package command

import "github.com/miniyt/miniyt/yt"

// WriteJournal appends rows to a journal.
type WriteJournal struct {
	Call[Empty] `yson:"-"`
	Path        Path `yson:"path"`
	yt.WriteJournalOptions
}

// ReadJournal streams the rows of a journal.
type ReadJournal struct {
	Call[Rows] `yson:"-"`
	Path       Path `yson:"path"`
	yt.ReadJournalOptions
}

// TruncateJournal keeps the first rows of a journal.
type TruncateJournal struct {
	Call[Empty] `yson:"-"`
	Path        Path   `yson:"path"`
	RowCount    *int64 `yson:"row_count"`
	yt.TruncateJournalOptions
}

func init() {
	declare[WriteJournal](Info{
		Name: "write_journal", Input: Tabular, Volatile: true, Heavy: true, Streams: true,
		NoEffect: []string{"journal_writer", "enable_chunk_preallocation", "replica_lag_limit"},
	})
	declare[ReadJournal](Info{Name: "read_journal", Heavy: true, Streams: true, NoEffect: []string{"journal_reader"}})
	declare[TruncateJournal](Info{Name: "truncate_journal", Only: V4, Volatile: true})
}
