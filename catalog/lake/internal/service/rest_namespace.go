package service

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// The comment of a namespace is the description of its database. Its other properties are in an
// attribute of the database's node.
const (
	commentProperty     = "comment"
	locationProperty    = "location"
	propertiesAttribute = "properties"
)

type namespace struct {
	Levels     []string          `json:"namespace"`
	Properties map[string]string `json:"properties"`
}

func databaseNode(name string) ypath.Path {
	return stored.Databases(catalog.DefaultRoot).ChildKey(strings.ToLower(name))
}

func (c caller) listNamespaces(ctx context.Context, r *request) (any, error) {
	cat := catalog.New(c.client(c.user))
	var names []string
	var err error
	if r.Namespace != "" {
		_, err = cat.GetDatabase(ctx, r.Namespace) // which has no namespaces in it
	} else {
		names, err = databaseNames(ctx, cat)
	}
	if err != nil {
		return nil, err
	}
	names, next, err := page(r, names, func(string) (bool, error) { return true, nil })
	levels := [][]string{}
	for _, name := range names {
		levels = append(levels, []string{name})
	}
	return map[string]any{"namespaces": levels, "next-page-token": next}, err
}

func databaseNames(ctx context.Context, cat *catalog.Catalog) (names []string, _ error) {
	// A new database goes first, so a page that is read later may repeat a name, and misses none.
	for paging := (catalog.Paging{PageNo: 1, PageSize: 1000}); ; paging.PageNo++ {
		found, err := cat.ListDatabases(ctx, &catalog.ListDatabasesOptions{Paging: paging})
		for _, d := range found.Items {
			names = append(names, d.Name)
		}
		if len(found.Items) < paging.PageSize {
			return slices.Compact(slices.Sorted(slices.Values(names))), err
		}
	}
}

func (c caller) loadNamespace(ctx context.Context, r *request) (any, error) {
	return c.namespace(ctx, r.Namespace)
}

func (c caller) namespace(ctx context.Context, name string) (namespace, error) {
	cypress := c.client(c.user)
	d, err := catalog.New(cypress).GetDatabase(ctx, name)
	if err != nil {
		return namespace{}, err
	}
	var others map[string]string
	if err := cypress.GetNode(ctx, databaseNode(name).Attr(propertiesAttribute), &others, nil); err != nil && !stored.Missing(err) {
		return namespace{}, err
	}
	n := namespace{Levels: []string{d.Name}, Properties: map[string]string{}}
	maps.Copy(n.Properties, others)
	if d.Description != "" {
		n.Properties[commentProperty] = d.Description
	}
	return n, nil
}

func (c caller) createNamespace(ctx context.Context, r *request) (any, error) {
	var given namespace
	if err := parseBody(r, &given); err != nil {
		return nil, err
	}
	if len(given.Levels) != 1 {
		return nil, badRequest("a namespace has one level, not %d", len(given.Levels))
	}
	name := given.Levels[0]
	var created namespace
	err := c.transact(ctx, func(in caller) (err error) {
		if err := in.catalog().CreateDatabase(ctx, catalog.Database{Name: name}); err != nil {
			return err
		}
		if err := in.setProperties(ctx, name, given.Properties); err != nil {
			return err
		}
		created, err = in.namespace(ctx, name)
		return err
	})
	return created, err
}

func (c caller) setProperties(ctx context.Context, name string, properties map[string]string) error {
	if err := c.catalog().UpdateDatabase(ctx, catalog.Database{Name: name, Description: properties[commentProperty]}); err != nil {
		return err
	}
	others := map[string]string{}
	maps.Copy(others, properties)
	delete(others, commentProperty)
	return c.client(c.user).SetNode(ctx, databaseNode(name).Attr(propertiesAttribute), others, nil)
}

func (c caller) updateNamespace(ctx context.Context, r *request) (any, error) {
	var given struct {
		Updates  map[string]string `json:"updates"`
		Removals []string          `json:"removals"`
	}
	if err := parseBody(r, &given); err != nil {
		return nil, err
	}
	for _, key := range given.Removals {
		if _, both := given.Updates[key]; both {
			return nil, failWith(command.IcebergUnprocessable, "the property %.64q is both updated and removed", key)
		}
	}
	var answer map[string][]string
	err := c.transact(ctx, func(in caller) error {
		if err := in.lockProperties(ctx, r.Namespace); err != nil {
			return err
		}
		n, err := in.namespace(ctx, r.Namespace)
		if err != nil {
			return err
		}
		answer = map[string][]string{"updated": append([]string{}, slices.Sorted(maps.Keys(given.Updates))...), "removed": {}, "missing": {}}
		for _, key := range slices.Compact(slices.Sorted(slices.Values(given.Removals))) {
			outcome := "missing"
			if _, had := n.Properties[key]; had {
				outcome = "removed"
			}
			answer[outcome] = append(answer[outcome], key)
			delete(n.Properties, key)
		}
		maps.Copy(n.Properties, given.Updates)
		return in.setProperties(ctx, r.Namespace, n.Properties)
	})
	return answer, err
}

// lockProperties keeps others from changing what the transaction is about to read.
func (c caller) lockProperties(ctx context.Context, name string) error {
	d, err := c.catalog().GetDatabase(ctx, name)
	if err != nil {
		return err
	}
	for _, key := range []string{stored.SummaryAttribute, propertiesAttribute} {
		_, err := c.client(c.user).LockNode(ctx, databaseNode(name), yt.LockShared, &yt.LockNodeOptions{AttributeKey: &key})
		if stored.Missing(err) { // the first change makes the node of the default database, and so holds it
			return c.catalog().UpdateDatabase(ctx, d)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (c caller) dropNamespace(ctx context.Context, r *request) (any, error) {
	return nil, c.catalog().DeleteDatabase(ctx, r.Namespace)
}

func (c caller) listTables(ctx context.Context, r *request) (any, error) {
	d, err := c.catalog().GetDatabase(ctx, r.Namespace)
	if err != nil {
		return nil, err
	}
	var names []string
	if err := c.client(c.user).ListNode(ctx, databaseNode(d.Name), &names, nil); err != nil && !stored.Missing(err) {
		return nil, err
	}
	names, next, err := page(r, names, func(name string) (bool, error) {
		t, err := readTable(ctx, c.client(c.user), databaseNode(d.Name).ChildKey(name))
		// A table that the user may not read, or a node that is no table, must not hide the rest.
		return err == nil && t.isIceberg(), ctx.Err()
	})
	tables := []identifier{}
	for _, name := range names {
		tables = append(tables, identifier{[]string{d.Name}, name})
	}
	return map[string]any{"identifiers": tables, "next-page-token": next}, err
}
