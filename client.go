package miniyt

import (
	"context"
	"io"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/yt"
)

// Client is an instance in this process or a connection to a cluster. It has the commands of a real
// cluster, in [yt.Client], and what only miniyt offers. It is safe for concurrent use.
//
// Releases add methods to it. To wrap one, embed it.
type Client interface {
	yt.Client
	backed

	// Query runs standard SQL over static, dynamic and catalog tables; see docs/sql.md. It is miniyt's
	// own, so a dialled client needs `miniyt serve` at the other end. Of several statements, the last
	// gives the result.
	//
	// The arguments are the values of the parameters ? or $1, in order, except that a [Named] gives
	// those of :name, a [QueryOptions] sets options, and a [yt.TabletTx] or a [yt.Tx] is the transaction
	// to run in. A statement that writes rows has finished when Query returns, and gives those of its
	// RETURNING, or else one row with the column rows_written.
	Query(ctx context.Context, sql string, args ...any) (*QueryRows, error)
	// Exec is Query for statements that write: it returns how many rows were added, changed or deleted.
	// The rows of the result are computed and dropped.
	Exec(ctx context.Context, sql string, args ...any) (written int64, err error)

	// Backup writes the whole instance, as of one commit, to w, with the files of the catalog's MANAGED
	// tables and of its warehouse. Other commands go on meanwhile.
	// [Restore] makes a data directory of it. Like the next three methods it needs a superuser, and
	// works on a dialled `miniyt serve` too, but not on a real cluster.
	Backup(ctx context.Context, w io.Writer) error
	// BackupToDir is Backup and Restore in one: dir, on the caller's machine, can then be opened
	// with [Dir]. It also saves an instance that lives in memory.
	BackupToDir(ctx context.Context, dir string) error
	// CheckIntegrity verifies every checksum, and that a restart would bring back the present state.
	// It reads every file of the catalog that a backup would hold.
	// Other commands go on meanwhile. It needs memory for a second copy of the state.
	CheckIntegrity(ctx context.Context) error
	// Stats reports sizes, the cache, compactions and stalls. It is quick.
	Stats(ctx context.Context) (Stats, error)

	// Catalog returns the table catalog, as this client's user sees it.
	Catalog() *catalog.Catalog
	// As returns a client of the same instance that acts as another user. Closing it does nothing.
	As(user string) Client
	// Fork returns an independent instance in memory with the same content, in a time that does not
	// depend on its size. It fails on a dialled client.
	Fork() (Client, error)
	// Close ends the instance or the connection. It fails the running operations and waits for their
	// jobs, so a Go job must return when its context ends. It may be called again.
	Close() error
}

type backed = client.Backed

// handle implements Client.
type handle struct {
	*client.Client
	owned io.Closer // nil if the driver is another client's
}

func newClient[D interface {
	command.Driver
	io.Closer
}](driver D, user string) Client {
	return &handle{client.New(driver, user), driver}
}

func (h *handle) As(user string) Client {
	return &handle{Client: client.New(client.DriverOf(h), user)}
}

func (h *handle) Fork() (Client, error) {
	parent, ok := client.DriverOf(h).(*engine.Engine)
	if !ok {
		return nil, errs.Generic("Fork needs an instance in this process, not a dialled one")
	}
	fork, err := parent.Fork()
	if err != nil {
		return nil, err
	}
	return newClient(fork, client.UserOf(h)), nil
}

func (h *handle) Close() error {
	if h.owned == nil {
		return nil
	}
	return h.owned.Close()
}
