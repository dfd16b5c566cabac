package client

import (
	"context"

	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
)

// CreateTableBackup implements [yt.TableBackupClient].
func (c *Calls) CreateTableBackup(ctx context.Context, manifest yt.BackupManifest, options *yt.CreateTableBackupOptions) error {
	return c.do(ctx, &command.CreateTableBackup{Manifest: manifest, CreateTableBackupOptions: ptr.Value(options)})
}

// RestoreTableBackup implements [yt.TableBackupClient].
func (c *Calls) RestoreTableBackup(ctx context.Context, manifest yt.BackupManifest, options *yt.RestoreTableBackupOptions) error {
	return c.do(ctx, &command.RestoreTableBackup{Manifest: manifest, RestoreTableBackupOptions: ptr.Value(options)})
}
