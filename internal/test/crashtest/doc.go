// Package crashtest proves durability: it runs one seeded workload on a file system in memory, and
// cuts the power or fails the disk at every I/O step. It also holds the fixture directories that
// every release must open. It has only tests.
//
// A feature with state of its own joins in by adding a part, in a file of its own.
package crashtest
