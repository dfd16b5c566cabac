package miniyt

import (
	"context"
	"errors"
	"io"

	"github.com/miniyt/miniyt/internal/base/stream"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/store"
)

// Restore makes dir a data directory with the content of a backup. It refuses a directory that
// already holds an instance. If it fails, remove dir: [Open] refuses a partial restore.
func Restore(dir string, backup io.Reader) error {
	return store.Restore(store.Options{Dir: dir}, backup)
}

func (h *handle) Backup(ctx context.Context, w io.Writer) error {
	return h.withBackup(ctx, func(backup io.Reader) error {
		_, err := io.Copy(w, backup)
		return err
	})
}

func (h *handle) BackupToDir(ctx context.Context, dir string) error {
	return h.withBackup(ctx, func(backup io.Reader) error { return Restore(dir, backup) })
}

func (h *handle) withBackup(ctx context.Context, use func(io.Reader) error) error {
	cmd := &command.Backup{}
	if err := client.Do(ctx, h, cmd); err != nil {
		return err
	}
	return errors.Join(use(stream.WithContext(ctx, cmd.Result)), cmd.Result.Close())
}

func (h *handle) CheckIntegrity(ctx context.Context) error {
	return client.Do(ctx, h, &command.CheckIntegrity{})
}
