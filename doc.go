// Package miniyt is YTsaurus in one Go process: a Cypress tree, transactions, dynamic and static
// tables, queries, map/reduce operations and a table catalog, in memory or on disk.
//
// # Clients
//
// [Open] starts an instance, in memory or, with [Dir], durable. [Dial] reaches a real cluster or
// "miniyt serve". Each returns a [Client], whose methods have the names and shapes of the official
// Go SDK, and which refuses what a cluster refuses, with the same codes:
//
//	errors.Is(err, yterrors.CodeResolveError)
//
// # Typed tables
//
// [EnsureTable] gives a [Table] of structs, with Put, Get and ranges, and [Transact] runs a function
// in a transaction over several. [WriteRows] and [ReadRows] do the same for static tables. [Select]
// runs a cluster's query language, and [Query] standard SQL.
//
// # Caveats
//
// A tablet transaction does not read its own writes. Dynamic tables live in memory, in a durable
// instance too. One process at a time opens a directory.
//
// # Compatibility
//
// A program written against a release works with every later one, and so does its stored data.
// Structs may gain fields, so name the fields in a literal. Interfaces with unexported methods may
// gain methods; wrap one by embedding it.
//
// # Other packages
//
// Package yttest gives each test a private cluster, package server serves an instance to clients in
// any language, package ops runs map/reduce operations, package catalog keeps table definitions, and
// package sqldriver offers SQL through database/sql.
package miniyt
