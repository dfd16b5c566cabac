package client

import (
	"context"

	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// WriteJournal implements [yt.JournalClient].
func (c *Calls) WriteJournal(ctx context.Context, path ypath.YPath, options *yt.WriteJournalOptions) (yt.TableWriter, error) {
	return c.rowWriter(ctx, &command.WriteJournal{Path: command.PathOf(path), WriteJournalOptions: ptr.Value(options)}), nil
}

// ReadJournal implements [yt.JournalClient].
func (c *Calls) ReadJournal(ctx context.Context, path ypath.YPath, options *yt.ReadJournalOptions) (yt.TableReader, error) {
	return c.read(ctx, &command.ReadJournal{Path: command.PathOf(path), ReadJournalOptions: ptr.Value(options)})
}

// TruncateJournal implements [yt.JournalClient].
func (c *Calls) TruncateJournal(ctx context.Context, path ypath.YPath, rowCount int64, options *yt.TruncateJournalOptions) error {
	return c.do(ctx, &command.TruncateJournal{
		Path: command.PathOf(path), RowCount: &rowCount, TruncateJournalOptions: ptr.Value(options),
	})
}
