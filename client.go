package miniyt

import (
	"io"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Client is an instance in this process or a connection to a cluster. It has the commands of a real
// cluster, in [yt.Client], and what only miniyt offers. It is safe for concurrent use.
//
// Releases add methods to it. To wrap one, embed it.
type Client interface {
	yt.Client
	backed
	backups
	queries

	// Catalog returns the table catalog, as this client's user sees it.
	Catalog() *catalog.Catalog
	// As returns a client of the same instance that acts as another user. Closing it does nothing.
	As(user string) Client
	// Fork returns an independent instance in memory with the same content, in a time that does not
	// depend on its size. It fails on a dialled client.
	Fork() (Client, error)
	// Close ends the instance or the connection. It may be called again.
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
		return nil, yterrors.Errorf(yterrors.CodeGeneric, "Fork needs an instance in this process, not a dialled one")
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
