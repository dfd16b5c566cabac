package remote

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/textfile"
)

// FindToken looks where the official clients do: in YT_TOKEN, in the file that YT_TOKEN_FILE or
// YT_TOKEN_PATH names, and in ~/.yt/token. Having none is no error.
func FindToken() (string, error) {
	if token := os.Getenv("YT_TOKEN"); token != "" {
		return strings.TrimSpace(token), nil
	}
	path := cmp.Or(os.Getenv("YT_TOKEN_FILE"), os.Getenv("YT_TOKEN_PATH"))
	named := path != ""
	if home, err := os.UserHomeDir(); !named && err == nil {
		path = filepath.Join(home, ".yt", "token")
	}
	token, err := textfile.Read(path)
	if err != nil && (named || !errors.Is(err, fs.ErrNotExist)) {
		return "", errs.Generic("Cannot read the token: %w", err)
	}
	return strings.TrimSpace(token), nil
}
