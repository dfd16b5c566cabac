package doors

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/server"
)

var web = &http.Client{Transport: &http.Transport{DisableCompression: true}}

func serve(b *harness.B, c miniyt.Client) (*server.Server, string) {
	srv := server.New(c, server.Config{})
	listener, err := srv.Listen("127.0.0.1:0")
	b.Check(err)
	b.Cleanup(func() { _ = listener.Close() })
	return srv, listener.URL()
}

// send makes a request whose body and answer are in a format, and gives the answer to read.
func send(address, format string, body []byte, read func(io.Reader) error) error {
	request, err := http.NewRequest(http.MethodPut, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("X-YT-Header-Format", "<format=text>yson")
	request.Header.Set("X-YT-Input-Format", format)
	request.Header.Set("X-YT-Output-Format", format)
	response, err := web.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s %s", address, response.Status, response.Header.Get("X-YT-Error"))
	}
	return read(response.Body)
}

func jsonLines(rows []any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	for _, r := range rows {
		_ = encoder.Encode(r) // these structs always encode
	}
	return text.Bytes()
}

func eachLine(in io.Reader, visit func(ticket)) error {
	for decoder := json.NewDecoder(in); ; {
		var t ticket
		if err := decoder.Decode(&t); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		visit(t)
	}
}

// exchange sends rows as JSON, and reads those of the answer.
func exchange(address string, rows []any, d *digest) error {
	return send(address, "json", jsonLines(rows), func(in io.Reader) error { return eachLine(in, d.add) })
}

func plainHTTP(b *harness.B) door {
	c := open(b)
	furnish(b, c)
	_, root := serve(b, c)
	at := func(command, key, value string) string {
		return root + "/api/v4/" + command + "?" + key + "=" + url.QueryEscape(value)
	}
	return door{
		name: "HTTP with JSON",
		put: func(rows []ticket, d *digest) error {
			return exchange(at("insert_rows", "path", keyedPath), boxed(rows, whole), d)
		},
		get: func(rows []ticket, d *digest) error {
			return exchange(at("lookup_rows", "path", keyedPath), boxed(rows, keyOf), d)
		},
		scan: func(rows []ticket, d *digest) error {
			return exchange(at("select_rows", "query", rangeQuery(rows)), nil, d)
		},
		appendStatic: func(rows []ticket, d *digest) error {
			return exchange(at("write_table", "path", "<append=%true>"+staticPath), boxed(rows, whole), d)
		},
		readStatic: func(rows []ticket, d *digest) error {
			from, to := bounds(rows)
			return exchange(at("read_table", "path", fmt.Sprintf("%s[#%d:#%d]", staticPath, from, to)), nil, d)
		},
	}
}

// behindHTTP is the least server that does the same jobs, one request at a time.
func behindHTTP(b *harness.B) door {
	var answer *json.Encoder
	db := sqlite(b, func(_ *digest, t ticket) { _ = answer.Encode(t) })
	mux := http.NewServeMux()
	listener := httptest.NewServer(mux)
	b.Cleanup(listener.Close)
	route := func(path string, j job, receive func(*http.Request) ([]ticket, error)) string {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			answer = json.NewEncoder(w)
			rows, err := receive(r)
			if err == nil {
				err = j(rows, nil)
			}
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
			}
		})
		return listener.URL + path
	}
	withRows := func(path string, j job, body func([]ticket) []any) job {
		address := route(path, j, func(r *http.Request) (rows []ticket, err error) {
			err = eachLine(r.Body, func(t ticket) { rows = append(rows, t) })
			return rows, err
		})
		return func(rows []ticket, d *digest) error { return exchange(address, body(rows), d) }
	}
	withRange := func(path string, j job) job {
		address := route(path, j, func(r *http.Request) ([]ticket, error) {
			var from, n int64
			_, err := fmt.Sscanf(r.URL.RawQuery, "%d,%d", &from, &n)
			rows := make([]ticket, max(1, n))
			rows[0].ID = from
			return rows, err
		})
		return func(rows []ticket, d *digest) error {
			return exchange(fmt.Sprintf("%s?%d,%d", address, rows[0].ID, len(rows)), nil, d)
		}
	}
	wholeRows := func(rows []ticket) []any { return boxed(rows, whole) }
	return door{
		name:         "SQLite behind net/http",
		put:          withRows("/put", db.put, wholeRows),
		get:          withRows("/get", db.get, func(rows []ticket) []any { return boxed(rows, keyOf) }),
		scan:         withRange("/scan", db.scan),
		appendStatic: withRows("/append", db.appendStatic, wholeRows),
		readStatic:   withRange("/read", db.readStatic),
	}
}
