package rpc

import (
	"cmp"
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/proxy/gate"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

// The types of a row's modification.
const (
	writeRow     = 0
	deleteRow    = 1
	writeAndLock = 3
)

func modifyRows(c *call) error {
	request := new(pb.ModifyRequest)
	if err := rpcwire.Unmarshal(c.body, request); err != nil {
		return err
	}
	return c.modify(request.TransactionId, func() error { return c.submit(request, len(c.body), c.attachments) })
}

func batchModifyRows(c *call) error {
	var batch pb.BatchModifyRequest
	if err := rpcwire.Unmarshal(c.body, &batch); err != nil {
		return err
	}
	return c.modify(batch.TransactionId, func() error { return c.submitBatch(batch.PartCounts) })
}

// modify runs work in its transaction's turn, and dooms the transaction if that fails. A part of the rows may have
// been applied, and a cluster would report the error at the commit, so a client need not wait for it.
func (c *call) modify(id *pb.Guid, work func() error) error {
	tx := rpcwire.GUID(id)
	if tx.IsZero() {
		return errs.MissingParameter("transaction_id")
	}
	return c.inTurn(tx, func() error {
		if c.order.failed != nil {
			return c.order.failed
		}
		if err := work(); err != nil {
			return c.order.doom(c, err)
		}
		return nil
	})
}

func (c *call) submitBatch(counts []int64) error {
	parts := c.attachments
	for _, count := range counts {
		if count < 0 || count >= int64(len(parts)) {
			return rpcwire.Malformed("A batch has fewer attachments than it counts")
		}
		request := new(pb.ModifyRequest)
		if err := rpcwire.Unmarshal(parts[0], request); err != nil {
			return err
		}
		if err := c.submit(request, len(parts[0]), parts[1:1+count]); err != nil {
			return err
		}
		parts = parts[1+count:]
	}
	if len(parts) > 0 {
		return rpcwire.Malformed("A batch has more attachments than it counts")
	}
	return nil
}

// submit checks a request, whose message had size bytes, and hands it to the order of the call.
func (c *call) submit(r *pb.ModifyRequest, size int, attachments [][]byte) error {
	rows, err := newRowReader(r.Rowset, attachments)
	if err != nil {
		return err
	}
	locks := cmp.Or(len(r.WideLocks), len(r.NarrowLocks), len(r.ReadLocks))
	switch count := rows.Len(); {
	case len(r.Types) != count || locks != 0 && locks != count:
		return errs.Generic("Row count mismatch: %d rows, %d types of modification and %d locks", count, len(r.Types), locks)
	case r.GetAllowMissingKeyColumns():
		return rpcwire.Unsupported("allow_missing_key_columns")
	case !rpcwire.GUID(r.UpstreamReplicaId).IsZero():
		return rpcwire.Unsupported("upstream_replica_id")
	}
	for _, attachment := range attachments {
		size += len(attachment)
	}
	tx := &yt.TransactionOptions{TransactionID: yt.TxID(c.order.id)}
	return c.order.submit(c, &modification{request: r, rows: rows, size: int64(size), caller: c.caller, tx: tx})
}

// modification is one request to modify rows. It becomes a command for each run of rows that are treated alike.
type modification struct {
	request *pb.ModifyRequest
	rows    *rpcwire.RowReader
	size    int64
	caller  gate.Caller
	tx      *yt.TransactionOptions
	schema  *schema.Schema // once locks or aggregate flags have needed it
}

// apply runs the commands of the request as its own sender, whose call may be over, within the call c.
func (m *modification) apply(c *call) error {
	var current run
	for i := 0; ; i++ {
		place := m.rows.Place()
		record, err := m.rows.Next()
		if err == io.EOF {
			return m.applyRun(c, current)
		}
		if err != nil {
			return err
		}
		next := treatment{typ: m.request.Types[i], flagged: m.rows.Flagged()}
		if next.locks, err = locksOf(m.request, i); err != nil {
			return err
		}
		if current.count > 0 && current.fits(&next, record.Row) {
			current.count++
			continue
		}
		if err := m.applyRun(c, current); err != nil {
			return err
		}
		next.flagged = slices.Clone(next.flagged)
		if next.special() {
			for _, cell := range record.Row {
				next.columns = append(next.columns, cell.Name)
			}
		}
		current = run{place, 1, next}
	}
}

func (m *modification) applyRun(c *call, r run) error {
	switch {
	case r.count == 0:
		return nil
	case r.special():
		return m.applySpecial(c, r)
	case r.typ == writeRow:
		return m.insert(c, r.without(nil), yt.InsertRowsOptions{})
	case r.typ == deleteRow:
		cmd := &command.DeleteRows{Path: m.path()}
		cmd.Rows = r.without(nil).open()
		cmd.TransactionOptions, cmd.RequireSyncReplica = m.tx, m.request.RequireSyncReplica
		return c.doAs(m.caller, cmd)
	}
	return errs.Generic("miniyt does not support the type of row modification %d", r.typ)
}

func (m *modification) applySpecial(c *call, r run) error {
	if m.schema == nil {
		info := &command.GetTableMountInfo{Path: m.path()}
		if err := c.doAs(m.caller, info); err != nil {
			return err
		}
		m.schema = info.Result.Schema
	}
	var values, folded, replaced []string
	for _, name := range r.columns {
		i := m.schema.Index(name)
		if i >= 0 && i < m.schema.KeyCount() {
			continue
		}
		values = append(values, name)
		switch {
		case i < 0 || m.schema.Columns[i].Aggregate == "":
		case slices.Contains(r.flagged, name):
			folded = append(folded, name)
		default:
			replaced = append(replaced, name)
		}
	}
	if len(values) == 0 && (r.typ == writeAndLock || r.locks != lockMask{}) {
		// One client sends no locks at all for an exclusive one.
		return m.lock(c, r.without(nil), cmp.Or(r.locks, lockMask{exclusiveLock}))
	}
	options := yt.InsertRowsOptions{}
	if slices.Contains(r.locks[:], sharedWriteLock) {
		options.LockType = yt.LockTypeSharedWrite
	}
	// A command has one flag for all values, so a row that has both kinds is written twice.
	if len(folded) == 0 || len(replaced) > 0 {
		if err := m.insert(c, r.without(folded), options); err != nil {
			return err
		}
	}
	if len(folded) > 0 {
		options.Aggregate = new(true)
		if err := m.insert(c, r.without(replaced), options); err != nil {
			return err
		}
	}
	return m.lock(c, r.without(values), r.locks.beyond(m.schema, values))
}

// insert keeps the columns that a row leaves out.
func (m *modification) insert(c *call, rows runRows, options yt.InsertRowsOptions) error {
	cmd := &command.InsertRows{Path: m.path(), InsertRowsOptions: options, Sparse: true}
	cmd.Rows = rows.open()
	cmd.TransactionOptions, cmd.RequireSyncReplica = m.tx, m.request.RequireSyncReplica
	return c.doAs(m.caller, cmd)
}

func (m *modification) lock(c *call, keys runRows, mask lockMask) error {
	requests, err := mask.requests(m.schema)
	if err != nil {
		return err
	}
	for _, request := range requests {
		cmd := &command.LockRows{Path: m.path(), Locks: &request.groups, LockType: request.typ}
		cmd.Rows = keys.open()
		cmd.TransactionOptions = m.tx
		if err := c.doAs(m.caller, cmd); err != nil {
			return err
		}
	}
	return nil
}

func (m *modification) path() command.Path { return command.PathOf(ypath.Path(m.request.GetPath())) }
