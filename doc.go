// Package miniyt is YTsaurus in one Go process: a Cypress tree, transactions, dynamic and static
// tables, queries and operations, in memory or on disk.
//
// [Open] starts an instance and returns its [Client], whose methods have the names and shapes of
// the official Go SDK, and which refuses what a cluster refuses, with the same error codes.
package miniyt
