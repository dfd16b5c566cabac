package suite

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func TestBackupOpensAsADirectory(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		makeFile(t, c, someFile, noise(40<<10))
		direct, streamed := filepath.Join(t.TempDir(), "direct"), t.TempDir()
		var stream bytes.Buffer
		Check(t, c.BackupToDir(t.Context(), direct))
		Check(t, c.Backup(t.Context(), &stream))
		Check(t, c.RemoveNode(t.Context(), someFile, nil))
		Check(t, c.CheckIntegrity(t.Context()))
		WantCode(t, c.BackupToDir(t.Context(), direct), yterrors.CodeGeneric)

		Check(t, miniyt.Restore(streamed, &stream))
		for _, dir := range []string{direct, streamed} {
			wantFile(t, Open(t, miniyt.Dir(dir)), someFile, nil, noise(40<<10))
		}
	})
}

func TestBackupNeedsASuperuser(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		_, err := c.CreateObject(t.Context(), "user", &yt.CreateObjectOptions{Attributes: map[string]any{"name": "ann"}})
		Check(t, err)
		WantCode(t, c.As("ann").Backup(t.Context(), new(bytes.Buffer)), yterrors.CodeAuthorizationError)
		WantCode(t, c.As("ann").CheckIntegrity(t.Context()), yterrors.CodeAuthorizationError)
		Check(t, c.AddMember(t.Context(), "superusers", "ann", nil))
		Check(t, c.As("ann").CheckIntegrity(t.Context()))
	})
}
