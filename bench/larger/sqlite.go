package main

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"

	_ "github.com/mattn/go-sqlite3" // the driver
)

// sqliteStore numbers its parameters, so that under integer keys its statements can leave out the owner.
type sqliteStore struct {
	db                              *sql.DB
	write, read, group, count, drop *sql.Stmt
}

func openSQLite(dir string, shape shape) (store, error) {
	db, err := sql.Open("sqlite3", fmt.Sprintf("%s?_journal_mode=WAL&_synchronous=FULL&_cache_size=-%d", filepath.Join(dir, "db"), budget>>10))
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // SQLite has one writer
	columns, values, owner := "(id INTEGER PRIMARY KEY, n INTEGER, text TEXT)", "", ""
	if shape.Composite {
		columns, values, owner = "(owner TEXT, id INTEGER, n INTEGER, text TEXT, PRIMARY KEY (owner, id)) WITHOUT ROWID", "?1, ", "owner = ?1 AND "
	}
	_, err = db.Exec("CREATE TABLE IF NOT EXISTS t " + columns)
	prepare := func(text string) *sql.Stmt {
		statement, cause := db.Prepare(text)
		err = errors.Join(err, cause)
		return statement
	}
	s := &sqliteStore{
		db:    db,
		write: prepare("INSERT OR REPLACE INTO t VALUES (" + values + "?2, ?3, ?4)"),
		read:  prepare("SELECT n, text FROM t WHERE " + owner + "id = ?2"),
		group: prepare(fmt.Sprintf("SELECT id, n, text FROM t WHERE %s id >= ?2 AND id < ?2 + %d", owner, groupRows)),
		count: prepare("UPDATE t SET n = n + 1 WHERE " + owner + "id = ?2"),
		drop:  prepare("DELETE FROM t WHERE " + owner + "id = ?2"),
	}
	return s, err
}

// each runs a statement so many times in one transaction.
func (s *sqliteStore) each(statement *sql.Stmt, count int, arguments func(i int) []any) error {
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	statement = tx.Stmt(statement)
	for i := range count {
		if _, err := statement.Exec(arguments(i)...); err != nil {
			return errors.Join(err, tx.Rollback())
		}
	}
	return tx.Commit()
}

func (s *sqliteStore) put(rows []record) error {
	return s.each(s.write, len(rows), func(i int) []any { return []any{rows[i].Owner, rows[i].ID, rows[i].Count, rows[i].Text} })
}

func (s *sqliteStore) remove(keys []key) error {
	return s.each(s.drop, len(keys), func(i int) []any { return []any{keys[i].Owner, keys[i].ID} })
}

func (s *sqliteStore) get(k key) (record, error) {
	r := record{key: k}
	err := s.read.QueryRow(k.Owner, k.ID).Scan(&r.Count, &r.Text)
	return r, err
}

func (s *sqliteStore) scan(first key) (n int, _ error) {
	rows, err := s.group.Query(first.Owner, first.ID)
	if err != nil {
		return 0, err
	}
	for ; err == nil && rows.Next(); n++ {
		var r record
		err = rows.Scan(&r.ID, &r.Count, &r.Text)
	}
	return n, errors.Join(err, rows.Err(), rows.Close())
}

func (s *sqliteStore) increment(k key) error {
	_, err := s.count.Exec(k.Owner, k.ID)
	return err
}

func (s *sqliteStore) close() error { return s.db.Close() }
