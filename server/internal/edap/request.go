package edap

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/miniyt/miniyt/catalog"
)

// maxBody holds a keytab and some ten thousand columns.
const maxBody = 8 << 20

func badRequest(format string, args ...any) error {
	return &catalog.Error{Code: catalog.ErrBadRequest, Detail: fmt.Sprintf(format, args...)}
}

// reject returns the error for a malformed request. A missing database or table comes first.
func reject(c *catalog.Catalog, r *http.Request, err error) (any, error) {
	var absent error
	if table := r.PathValue("table"); table != "" {
		_, absent = c.GetTable(r.Context(), r.PathValue("db"), table, nil)
	} else if db := r.PathValue("db"); db != "" {
		_, absent = c.GetDatabase(r.Context(), db)
	}
	if absent != nil {
		return nil, absent
	}
	return nil, err
}

// readBody decodes a JSON body into each target.
func readBody(r *http.Request, targets ...any) error {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	if err != nil || len(body) > maxBody {
		return badRequest("the body is cut short, or longer than %d bytes", maxBody)
	}
	for _, target := range targets {
		// The decoder's messages name a field, a type or one character, and so no secret.
		if err := json.Unmarshal(body, target); err != nil {
			return badRequest("malformed JSON: %s", describeJSONError(err))
		}
	}
	return nil
}

func describeJSONError(err error) string {
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		kind, _, _ := strings.Cut(e.Value, " ")
		return fmt.Sprintf("%s cannot be this %s", cmp.Or(strings.TrimPrefix(e.Field, "Table."), "the body"), kind)
	}
	return err.Error()
}

// readTable decodes a definition. The fields that the catalog sets may hold anything.
func readTable(r *http.Request) (catalog.Table, error) {
	var body struct {
		catalog.Table
		Creator        any `json:"creator"`
		CreateTime     any `json:"createTime"`
		LastModifyTime any `json:"lastModifyTime"`
		Version        any `json:"version"`
	}
	var given struct {
		Columns []struct {
			Name     string
			Nullable *bool
		}
	}
	if err := readBody(r, &body, &given); err != nil {
		return body.Table, err
	}
	for _, c := range given.Columns {
		if c.Nullable == nil {
			return body.Table, badRequest("column %.64q needs nullable", c.Name)
		}
	}
	return body.Table, nil
}

// query reads parameters, and keeps the first fault. An empty value counts as not given.
type query struct {
	url.Values
	err error
}

func queryOf(r *http.Request) *query {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil { // dropping the pair, as URL.Query does, would answer without its filter
		err = badRequest("malformed query: %v", err)
	}
	return &query{values, err}
}

func parameter[T any](q *query, name, what string, parse func(string) (T, error)) (value T) {
	text := q.Get(name)
	if text == "" {
		return value
	}
	value, err := parse(text)
	if err != nil && q.err == nil {
		q.err = badRequest("%s is %.64q, and must be %s", name, text, what)
	}
	return value
}

func (q *query) paging() catalog.Paging {
	positive := func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if n == 0 { // which Paging would take for the default
			return 0, strconv.ErrRange
		}
		return n, err
	}
	return catalog.Paging{
		PageNo:   parameter(q, "pageNo", "a number from 1", positive),
		PageSize: parameter(q, "pageSize", "a number from 1 to 1000", positive),
	}
}

func (q *query) time(name string) time.Time {
	return parameter(q, name, "an RFC 3339 time", func(text string) (time.Time, error) { return time.Parse(time.RFC3339, text) })
}

func (q *query) tableTypes() (types []catalog.TableType) {
	if list := q.Get("tableTypes"); list != "" {
		for name := range strings.SplitSeq(list, ",") {
			types = append(types, catalog.TableType(strings.TrimSpace(name)))
		}
	}
	return types
}
