package miniyt

import (
	"context"
	"errors"
	"io"

	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/store"
)

// backups are the methods of Client that work on the stored state as a whole. They need a
// superuser, and work on a dialled `miniyt serve` too, but not on a real cluster.
type backups interface {
	// Backup writes the whole instance, as of one commit, to w. Other commands go on meanwhile.
	// [Restore] makes a data directory of it.
	Backup(ctx context.Context, w io.Writer) error
	// BackupToDir is Backup and Restore in one: dir, on the caller's machine, can then be opened
	// with [Dir]. It also saves an instance that lives in memory.
	BackupToDir(ctx context.Context, dir string) error
	// CheckIntegrity verifies every checksum, and that a restart would bring back the present state.
	// Other commands go on meanwhile. It needs memory for a second copy of the state.
	CheckIntegrity(ctx context.Context) error
}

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
	return errors.Join(use(command.WithContext(ctx, cmd.Result)), cmd.Result.Close())
}

func (h *handle) CheckIntegrity(ctx context.Context) error {
	return client.Do(ctx, h, &command.CheckIntegrity{})
}
