package delta

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// protocol says what a reader must know.
type protocol struct {
	ReaderVersion  int64    `json:"minReaderVersion"`
	ReaderFeatures []string `json:"readerFeatures"`
}

// features are those that a table may need of its readers. Writers turn those of variants on unasked, so it
// is a column of that type that is refused.
var features = []string{
	"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "typeWidening-preview", "v2Checkpoint",
	"vacuumProtocolCheck", "variantType", "variantType-preview", "variantShredding", "variantShredding-preview",
}

func (p *protocol) check() error {
	if p.ReaderVersion < 1 || p.ReaderVersion > 3 {
		return fmt.Errorf("the table needs version %d of Delta Lake's reader, and only 1 to 3 can be read", p.ReaderVersion)
	}
	unknown := slices.DeleteFunc(slices.Clone(p.ReaderFeatures), func(name string) bool { return slices.Contains(features, name) })
	if len(unknown) > 0 {
		return fmt.Errorf("the table needs the Delta Lake feature %.256s, which cannot be read", strings.Join(unknown, ", "))
	}
	return nil
}

func (m *metadata) check() error {
	if provider := m.Format.Provider; provider != "" && !strings.EqualFold(provider, "parquet") {
		return fmt.Errorf("a Delta Lake table of %.64q files cannot be read", provider)
	}
	// The protocol asks nothing of readers here, but the folder may lack the newest commits.
	for key := range m.Configuration {
		if strings.HasPrefix(key, "delta.coordinatedCommits.commitCoordinator") {
			return errors.New("the table has the Delta Lake feature coordinatedCommits, which cannot be read")
		}
	}
	return nil
}
