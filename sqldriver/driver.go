// Package sqldriver offers the SQL of [miniyt.Client.Query] through database/sql.
//
// [OpenDB] wraps a client that the program already has. Or open the driver "miniyt" by a name:
//
//	sql.Open("miniyt", ":memory:")              // a new instance in memory
//	sql.Open("miniyt", "dir:/var/lib/app")      // a durable instance
//	sql.Open("miniyt", "http://127.0.0.1:8000") // miniyt serve, with the token that Dial finds
//
// A name may end with options, as in "?read_only=true&folder=//home/app". The folder holds the tables
// that bare names mean. All the connections of a DB share one instance, which closing the DB closes.
//
// Parameters are ?, $1, or :name with [sql.Named]. A date or a timestamp scans as a time.Time, an
// interval as a time.Duration, a decimal as its exact text, and a list or a map as text YSON. A
// transaction reads its own writes and commits them all at once. If another has written one of its rows
// meanwhile, Commit fails with yterrors.CodeTransactionLockConflict, and the transaction can be run again.
package sqldriver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt/ypath"
)

func init() { sql.Register("miniyt", namedDriver{}) }

// OpenDB returns a DB whose statements run on c. Closing the DB leaves c open.
func OpenDB(c miniyt.Client) *sql.DB { return sql.OpenDB(&connector{client: c}) }

type namedDriver struct{}

// Open serves callers that use the driver without database/sql. The connection has its own instance.
func (d namedDriver) Open(name string) (driver.Conn, error) {
	c, err := connectorOf(name)
	if err != nil {
		return nil, err
	}
	return &conn{connector: c, sole: true}, nil
}

func (namedDriver) OpenConnector(name string) (driver.Connector, error) { return connectorOf(name) }

type connector struct {
	client   miniyt.Client
	owned    bool
	readOnly bool
	folder   ypath.Path
}

// connectorOf opens what a name says. Its errors never quote the name, which may hold a secret.
func connectorOf(name string) (_ *connector, err error) {
	c := &connector{owned: true}
	place, options, _ := strings.Cut(name, "?")
	if !c.configure(options) {
		return nil, errors.New("sqldriver: the options of a name are read_only=true or read_only=false, and folder=PATH")
	}
	switch dir, durable := strings.CutPrefix(place, "dir:"); {
	case place == ":memory:":
		c.client, err = miniyt.Open()
	case durable:
		c.client, err = miniyt.Open(miniyt.Dir(dir))
	case strings.HasPrefix(place, "http://"), strings.HasPrefix(place, "https://"):
		c.client, err = miniyt.Dial(place)
	default:
		err = errors.New(`sqldriver: a name is ":memory:", "dir:PATH" or the URL of a server`)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// configure reports whether it knows all the options.
func (c *connector) configure(query string) bool {
	options, err := url.ParseQuery(query)
	if options.Has("read_only") && err == nil {
		c.readOnly, err = strconv.ParseBool(options.Get("read_only"))
	}
	c.folder = ypath.Path(options.Get("folder"))
	for name, values := range options {
		if name != "read_only" && name != "folder" || len(values) > 1 {
			return false
		}
	}
	return err == nil
}

func (c *connector) Connect(context.Context) (driver.Conn, error) { return &conn{connector: c}, nil }
func (c *connector) Driver() driver.Driver                        { return namedDriver{} }

func (c *connector) Close() error {
	if !c.owned {
		return nil
	}
	return c.client.Close()
}
