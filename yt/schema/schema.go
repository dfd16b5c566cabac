// Package schema describes the columns of a table.
package schema

// Schema is the list of a table's columns.
type Schema struct{}
