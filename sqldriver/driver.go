// Package sqldriver offers the SQL of [miniyt.Client.Query] through database/sql.
//
// [OpenDB] wraps a client that the program already has. Or open the driver "miniyt" by a name:
//
//	sql.Open("miniyt", ":memory:")              // a new instance in memory
//	sql.Open("miniyt", "dir:/var/lib/app")      // a durable instance
//	sql.Open("miniyt", "http://127.0.0.1:8000") // miniyt serve, with the token that Dial finds
//
// A name may end with "?read_only=true". All the connections of a DB share one instance, which
// closing the DB closes.
//
// Parameters are ?, $1, or :name with [sql.Named]. A date or a timestamp scans as a time.Time, an
// interval as a time.Duration, a decimal as its exact text, and a list or a map as text YSON. A
// transaction is a master transaction, which covers static tables and reads what is committed.
package sqldriver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt"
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
}

// connectorOf opens what a name says. Its errors never quote the name, which may hold a secret.
func connectorOf(name string) (_ *connector, err error) {
	c := &connector{owned: true}
	place, option, hasOption := strings.Cut(name, "?")
	if hasOption {
		value, known := strings.CutPrefix(option, "read_only=")
		c.readOnly, err = strconv.ParseBool(value)
		if !known || err != nil {
			return nil, errors.New("sqldriver: the only option of a name is read_only=true or read_only=false")
		}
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

func (c *connector) Connect(context.Context) (driver.Conn, error) { return &conn{connector: c}, nil }
func (c *connector) Driver() driver.Driver                        { return namedDriver{} }

func (c *connector) Close() error {
	if !c.owned {
		return nil
	}
	return c.client.Close()
}
