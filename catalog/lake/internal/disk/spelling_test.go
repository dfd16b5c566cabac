package disk

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
)

// caseBlind finds a name in any case, as the usual file systems of macOS and Windows do.
type caseBlind struct{ fstest.MapFS }

func (c caseBlind) Stat(name string) (fs.FileInfo, error) {
	for known := range c.MapFS {
		if strings.EqualFold(known, name) {
			name = known
		}
	}
	return c.MapFS.Stat(name)
}

func TestPartitionsThatTheFileSystemWouldMergeAreRefused(t *testing.T) {
	folder := &fstest.MapFile{Mode: fs.ModeDir}
	files := caseBlind{fstest.MapFS{"city=Paris": folder, "city=Évry": folder, "city=Paris/kind=a": folder}}
	for name, allowed := range map[string]bool{
		"city=Paris": true, "city=Évry": true, "city=Paris/kind=a": true,
		"city=paris": false, "city=évry": false, "city=Paris/kind=A": false,
	} {
		if err := checkSpelling(files, name); (err == nil) != allowed {
			t.Errorf("%s gives %v", name, err)
		}
	}
}
