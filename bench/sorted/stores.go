package sorted

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"math"

	"github.com/hashicorp/go-memdb"
	_ "github.com/mattn/go-sqlite3" // the faster of the two drivers
	"github.com/tidwall/btree"
	"github.com/tidwall/buntdb"

	"github.com/miniyt/miniyt"
)

// store is a table of rows in one contender. Keys are not negative.
type store interface {
	put(rows []row) error // in one transaction
	get(id int64) (row, error)
	scan(from, to int64, visit func(row)) error
	close() error
}

var errMissing = errors.New("no such row")

type ours struct {
	client miniyt.Client
	table  *miniyt.Table[row]
}

func openOurs() (store, error) {
	c, err := miniyt.Open()
	if err != nil {
		return nil, err
	}
	table, err := miniyt.EnsureTable[row](context.Background(), c, "//home/bench/rows")
	return ours{c, table}, err
}

func (s ours) put(rows []row) error { return s.table.Put(context.Background(), rows...) }
func (s ours) close() error         { return s.client.Close() }

func (s ours) get(id int64) (row, error) {
	r, found, err := s.table.Get(context.Background(), id)
	if err == nil && !found {
		err = errMissing
	}
	return r, err
}

func (s ours) scan(from, to int64, visit func(row)) error {
	for r, err := range s.table.Range(context.Background(), miniyt.Key{from}, miniyt.Key{to}) {
		if err != nil {
			return err
		}
		visit(r)
	}
	return nil
}

// rawTree has no transactions, versions or locks. It is the floor for a tree.
type rawTree struct{ *btree.BTreeG[row] }

func openTree() (store, error) {
	return rawTree{btree.NewBTreeGOptions(func(a, b row) bool { return a.ID < b.ID }, btree.Options{NoLocks: true})}, nil
}

func (s rawTree) close() error { return nil }

func (s rawTree) put(rows []row) error {
	for _, r := range rows {
		s.Set(r)
	}
	return nil
}

func (s rawTree) get(id int64) (row, error) {
	if r, found := s.Get(row{ID: id}); found {
		return r, nil
	}
	return row{}, errMissing
}

func (s rawTree) scan(from, to int64, visit func(row)) error {
	s.Ascend(row{ID: from}, func(r row) bool {
		if r.ID < to {
			visit(r)
		}
		return r.ID < to
	})
	return nil
}

type memDB struct{ *memdb.MemDB }

func openMemDB() (store, error) {
	db, err := memdb.NewMemDB(&memdb.DBSchema{Tables: map[string]*memdb.TableSchema{"rows": {
		Name:    "rows",
		Indexes: map[string]*memdb.IndexSchema{"id": {Name: "id", Unique: true, Indexer: &memdb.IntFieldIndex{Field: "ID"}}},
	}}})
	return memDB{db}, err
}

func (s memDB) close() error { return nil }

func (s memDB) put(rows []row) error {
	txn := s.Txn(true)
	defer txn.Abort()
	for _, r := range rows {
		if err := txn.Insert("rows", &r); err != nil {
			return err
		}
	}
	txn.Commit()
	return nil
}

func (s memDB) get(id int64) (row, error) {
	found, err := s.Txn(false).First("rows", "id", id)
	if found == nil {
		return row{}, errors.Join(err, errMissing)
	}
	return *found.(*row), nil
}

func (s memDB) scan(from, to int64, visit func(row)) error {
	rows, err := s.Txn(false).LowerBound("rows", "id", from)
	if err != nil {
		return err
	}
	for r := rows.Next(); r != nil && r.(*row).ID < to; r = rows.Next() {
		visit(*r.(*row))
	}
	return nil
}

// buntDB stores strings. It gets a binary layout, which is faster than the JSON of its docs.
type buntDB struct{ *buntdb.DB }

func openBuntDB() (store, error) {
	db, err := buntdb.Open(":memory:")
	return buntDB{db}, err
}

func (s buntDB) close() error { return s.Close() }

func buntKey(id int64) string {
	return string(binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(id)))
}

func buntValue(r row) string {
	b := binary.BigEndian.AppendUint64(make([]byte, 0, 64), uint64(r.Count))
	b = append(binary.BigEndian.AppendUint64(b, math.Float64bits(r.Score)), 0, byte(len(r.Name)))
	if r.Active {
		b[16] = 1
	}
	return string(append(append(b, r.Name...), r.Email...))
}

func buntRow(key, value string) row {
	number := func(s string) uint64 { return binary.BigEndian.Uint64([]byte(s[:8])) }
	cut := 18 + int(value[17])
	return row{int64(number(key)), int64(number(value)), math.Float64frombits(number(value[8:])), value[18:cut], value[cut:], value[16] == 1}
}

func (s buntDB) put(rows []row) error {
	return s.Update(func(tx *buntdb.Tx) error {
		for _, r := range rows {
			if _, _, err := tx.Set(buntKey(r.ID), buntValue(r), nil); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s buntDB) get(id int64) (r row, err error) {
	err = s.View(func(tx *buntdb.Tx) error {
		key := buntKey(id)
		value, err := tx.Get(key)
		if err == nil {
			r = buntRow(key, value)
		}
		return err
	})
	return r, err
}

func (s buntDB) scan(from, to int64, visit func(row)) error {
	return s.View(func(tx *buntdb.Tx) error {
		return tx.AscendRange("", buntKey(from), buntKey(to), func(key, value string) bool {
			visit(buntRow(key, value))
			return true
		})
	})
}

type sqlite struct {
	db                   *sql.DB
	insert, one, between *sql.Stmt
}

func openSQLite() (store, error) {
	db, err := sql.Open("sqlite3", ":memory:")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // each connection would have a database of its own
	ctx, s := context.Background(), sqlite{db: db}
	var errs [4]error
	_, errs[0] = db.ExecContext(ctx, "CREATE TABLE t (id INTEGER PRIMARY KEY, count INTEGER, score REAL, name TEXT, email TEXT, active INTEGER)")
	s.insert, errs[1] = db.PrepareContext(ctx, "INSERT OR REPLACE INTO t VALUES (?, ?, ?, ?, ?, ?)")
	s.one, errs[2] = db.PrepareContext(ctx, "SELECT * FROM t WHERE id = ?")
	s.between, errs[3] = db.PrepareContext(ctx, "SELECT * FROM t WHERE id >= ? AND id < ? ORDER BY id")
	return s, errors.Join(errs[:]...)
}

func (s sqlite) close() error { return s.db.Close() }

func (s sqlite) put(rows []row) error {
	ctx := context.Background()
	if len(rows) == 1 {
		return insertSQL(ctx, s.insert, rows)
	}
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := insertSQL(ctx, tx.StmtContext(ctx, s.insert), rows); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func insertSQL(ctx context.Context, insert *sql.Stmt, rows []row) error {
	for _, r := range rows {
		if _, err := insert.ExecContext(ctx, r.ID, r.Count, r.Score, r.Name, r.Email, r.Active); err != nil {
			return err
		}
	}
	return nil
}

func (s sqlite) get(id int64) (r row, err error) {
	err = s.one.QueryRowContext(context.Background(), id).Scan(&r.ID, &r.Count, &r.Score, &r.Name, &r.Email, &r.Active)
	return r, err
}

func (s sqlite) scan(from, to int64, visit func(row)) (err error) {
	rows, err := s.between.QueryContext(context.Background(), from, to)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for r := (row{}); rows.Next(); visit(r) {
		if err := rows.Scan(&r.ID, &r.Count, &r.Score, &r.Name, &r.Email, &r.Active); err != nil {
			return err
		}
	}
	return rows.Err()
}
