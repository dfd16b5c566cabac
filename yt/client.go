// Package yt is the vocabulary of a YTsaurus client: interfaces, options and ids, with the names
// and shapes of the official Go SDK. Package miniyt provides the implementations.
//
// A method takes a context, the required parameters and a pointer to its options. Nil options and
// the zero value both mean the defaults.
package yt

import "github.com/miniyt/miniyt/internal/base/seal"

// sealed lets an interface gain methods without breaking programs. Wrap one by embedding it.
type sealed = seal.Interface

// Client has the commands of a YTsaurus cluster. It is safe for concurrent use.
type Client interface {
	sealed
	CypressClient
	FileClient
	TableClient
	JournalClient
	DistributedWriteClient
	TxClient
	DynamicTableClient
	TableBackupClient
	OperationClient
	QueryTrackerClient
	AdminClient
	UpkeepClient
	ClusterClient
}
