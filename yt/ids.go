package yt

import "github.com/miniyt/miniyt/yt/guid"

// Timestamp orders the commits of dynamic tables: Unix seconds shifted left by 30, plus a counter.
type Timestamp uint64

// NodeID identifies a Cypress node or another object.
type NodeID guid.GUID

// String prints the id as four hex groups.
func (id NodeID) String() string { return guid.GUID(id).String() }

// MarshalText implements [encoding.TextMarshaler].
func (id NodeID) MarshalText() ([]byte, error) { return guid.GUID(id).MarshalText() }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *NodeID) UnmarshalText(text []byte) error { return (*guid.GUID)(id).UnmarshalText(text) }

// TxID identifies a master or tablet transaction.
type TxID guid.GUID

// String prints the id as four hex groups.
func (id TxID) String() string { return guid.GUID(id).String() }

// MarshalText implements [encoding.TextMarshaler].
func (id TxID) MarshalText() ([]byte, error) { return guid.GUID(id).MarshalText() }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *TxID) UnmarshalText(text []byte) error { return (*guid.GUID)(id).UnmarshalText(text) }

// OperationID identifies an operation.
type OperationID guid.GUID

// String prints the id as four hex groups.
func (id OperationID) String() string { return guid.GUID(id).String() }

// MarshalText implements [encoding.TextMarshaler].
func (id OperationID) MarshalText() ([]byte, error) { return guid.GUID(id).MarshalText() }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *OperationID) UnmarshalText(text []byte) error { return (*guid.GUID)(id).UnmarshalText(text) }

// JobID identifies a job.
type JobID guid.GUID

// String prints the id as four hex groups.
func (id JobID) String() string { return guid.GUID(id).String() }

// MarshalText implements [encoding.TextMarshaler].
func (id JobID) MarshalText() ([]byte, error) { return guid.GUID(id).MarshalText() }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *JobID) UnmarshalText(text []byte) error { return (*guid.GUID)(id).UnmarshalText(text) }

// MutationID identifies one attempt to change something, so that a retry is not applied twice.
type MutationID guid.GUID

// String prints the id as four hex groups.
func (id MutationID) String() string { return guid.GUID(id).String() }

// MarshalText implements [encoding.TextMarshaler].
func (id MutationID) MarshalText() ([]byte, error) { return guid.GUID(id).MarshalText() }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *MutationID) UnmarshalText(text []byte) error { return (*guid.GUID)(id).UnmarshalText(text) }
