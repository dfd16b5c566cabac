// Package stored is how a table lies in Cypress, which the catalog writes and the lake reads.
package stored

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/miniyt/miniyt/internal/base/clock"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Record is one version of a table whose definition is a T. A table's map node has the current one
// in [Attribute], so that one read gets it whole, and a document for each version.
type Record[T any] struct {
	Table        T                `yson:"table"`
	ID           string           `yson:"id"` // survives a rename; names the credentials and the claim
	Order        uint64           `yson:"order"`
	Folder       warehouse.Folder `yson:"folder"`
	LastColumnID int              `yson:"last_column_id,omitempty"`
}

// Attribute holds the current record.
const Attribute = "definition"

// SummaryAttribute is where a database, a table and a version each keep what a listing shows.
const SummaryAttribute = "summary"

// MaxDescription is the most characters that a description has.
const MaxDescription = 1024

// Databases returns the node that has a child for each database, which has one for each table.
func Databases(root ypath.Path) ypath.Path { return root.Child("databases") }

// Locations returns the node that has a child for each registered location.
func Locations(root ypath.Path) ypath.Path { return root.Child("locations") }

// Missing reports whether an error says that there is no such node. A read in a transaction that has
// ended has the same code, and says nothing of the node.
func Missing(err error) bool {
	return errors.Is(err, yterrors.CodeResolveError) && !errors.Is(err, yterrors.CodeNoSuchTransaction)
}

// lockPatience is how long a change waits for another transaction that holds the same nodes.
const lockPatience = 30 * time.Second

// Patiently runs try, and again for as long as it meets another transaction's lock.
func Patiently(ctx context.Context, try func() error) error {
	deadline := time.Now().Add(lockPatience)
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, 50*time.Millisecond) {
		err := try()
		if !errors.Is(err, yterrors.CodeConcurrentTransactionLockConflict) || time.Now().After(deadline) {
			return err
		}
		if stopped := clock.Sleep(ctx, rand.N(pause)); stopped != nil {
			return errors.Join(stopped, err)
		}
	}
}
