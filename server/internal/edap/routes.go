package edap

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/miniyt/miniyt/catalog"
)

func paged[T any](key string, page catalog.Page[T]) map[string]any {
	return map[string]any{key: page.Items, "pageNo": page.PageNo, "pageSize": page.PageSize, "totalCount": page.TotalCount}
}

func listDatabases(c *catalog.Catalog, r *http.Request) (any, error) {
	q := queryOf(r)
	options := &catalog.ListDatabasesOptions{Paging: q.paging(), NamePattern: q.Get("namePattern")}
	if q.err != nil {
		return nil, q.err
	}
	page, err := c.ListDatabases(r.Context(), options)
	answer := paged("databases", page)
	if q.Has("name") {
		names := make([]string, len(page.Items))
		for i, d := range page.Items {
			names[i] = d.Name
		}
		delete(answer, "databases")
		answer["databaseNames"] = names
	}
	return answer, err
}

type databaseBody struct{ Name, Database, Description string }

func createDatabase(c *catalog.Catalog, r *http.Request) (any, error) {
	var body databaseBody
	if err := readBody(r, &body); err != nil {
		return nil, err
	}
	return nil, c.CreateDatabase(r.Context(), catalog.Database{
		Name: cmp.Or(body.Name, body.Database), Description: body.Description,
	})
}

func getDatabase(c *catalog.Catalog, r *http.Request) (any, error) {
	d, err := c.GetDatabase(r.Context(), r.PathValue("db"))
	return struct {
		catalog.Database
		Synonym string `json:"name"`
	}{d, d.Name}, err
}

func updateDatabase(c *catalog.Catalog, r *http.Request) (any, error) {
	var body databaseBody
	if err := readBody(r, &body); err != nil {
		return reject(c, r, err)
	}
	return nil, c.UpdateDatabase(r.Context(), catalog.Database{Name: r.PathValue("db"), Description: body.Description})
}

func deleteDatabase(c *catalog.Catalog, r *http.Request) (any, error) {
	return nil, c.DeleteDatabase(r.Context(), r.PathValue("db"))
}

func listTables(c *catalog.Catalog, r *http.Request) (any, error) {
	q := queryOf(r)
	options := &catalog.ListTablesOptions{Paging: q.paging(), TableTypes: q.tableTypes(), NamePattern: q.Get("namePattern")}
	switch {
	case q.err != nil:
		return reject(c, r, q.err)
	case q.Has("name"):
		page, err := c.ListTableNames(r.Context(), r.PathValue("db"), options)
		return paged("tableNames", page), err
	}
	page, err := c.ListTables(r.Context(), r.PathValue("db"), options)
	return paged("tables", page), err
}

func createTable(c *catalog.Catalog, r *http.Request) (any, error) {
	table, err := readTable(r)
	if err != nil {
		return reject(c, r, err)
	}
	return nil, c.CreateTable(r.Context(), r.PathValue("db"), table)
}

func updateTable(c *catalog.Catalog, r *http.Request) (any, error) {
	table, err := readTable(r)
	if err != nil {
		return reject(c, r, err)
	}
	return nil, c.UpdateTable(r.Context(), r.PathValue("db"), r.PathValue("table"), table, nil)
}

func deleteTable(c *catalog.Catalog, r *http.Request) (any, error) {
	return nil, c.DeleteTable(r.Context(), r.PathValue("db"), r.PathValue("table"))
}

// getTable serves three calls, which only the query tells apart.
func getTable(c *catalog.Catalog, r *http.Request) (any, error) {
	q := queryOf(r)
	switch {
	case q.err != nil:
		return reject(c, r, q.err)
	case q.Has("versionList"):
		return listVersions(c, r, q)
	case q.Has("version"):
		return getVersion(c, r, q)
	}
	options := &catalog.GetTableOptions{NeedAuthProperties: parameter(q, "needAuthProperties", "true or false", strconv.ParseBool)}
	if q.err != nil {
		return reject(c, r, q.err)
	}
	return c.GetTable(r.Context(), r.PathValue("db"), r.PathValue("table"), options)
}

func listVersions(c *catalog.Catalog, r *http.Request, q *query) (any, error) {
	options := &catalog.ListTableVersionsOptions{Paging: q.paging(), StartTime: q.time("startTime"), EndTime: q.time("endTime")}
	if q.err != nil {
		return reject(c, r, q.err)
	}
	page, err := c.ListTableVersions(r.Context(), r.PathValue("db"), r.PathValue("table"), options)
	return paged("versions", page), err
}

// The document's answer for a version has two keys more than a table.
type (
	versionAnswer struct {
		*catalog.Table
		Storage    *versionStorage    `json:"storage,omitempty"`
		Partitions []versionPartition `json:"partitions"`
	}
	versionStorage struct {
		*catalog.Storage
		Location string `json:"location"`
	}
	versionPartition struct {
		catalog.Partition
		Nullable bool `json:"nullable"`
	}
)

func getVersion(c *catalog.Catalog, r *http.Request, q *query) (any, error) {
	version, err := strconv.Atoi(q.Get("version"))
	if err != nil {
		return reject(c, r, badRequest("version is %.64q, and must be a number", q.Get("version")))
	}
	t, err := c.GetTableByVersion(r.Context(), r.PathValue("db"), r.PathValue("table"), version)
	if err != nil {
		return nil, err
	}
	answer := versionAnswer{Table: t, Partitions: make([]versionPartition, len(t.Partitions))}
	for i, p := range t.Partitions {
		answer.Partitions[i].Partition = p
	}
	if t.Storage != nil {
		answer.Storage = &versionStorage{t.Storage, t.Storage.LocationURI}
	}
	return answer, nil
}
