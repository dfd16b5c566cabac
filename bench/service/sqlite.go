package service

import (
	"database/sql"
	"errors"
	"path/filepath"
	"runtime"

	_ "github.com/mattn/go-sqlite3" // the driver

	"github.com/miniyt/miniyt/bench/harness"
)

const tables = `
CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT UNIQUE, city TEXT, name TEXT);
CREATE INDEX by_city ON users (city);
CREATE TABLE products (id INTEGER PRIMARY KEY, stock INTEGER, sales INTEGER);
CREATE TABLE orders (number INTEGER PRIMARY KEY, user INTEGER, product INTEGER, city TEXT);
CREATE INDEX by_user ON orders (user);
CREATE TABLE events (id INTEGER PRIMARY KEY, product INTEGER);
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ?) INSERT INTO products SELECT i, 0, 0 FROM n`

// sqlite has one connection that writes, so that writers queue and never spin, and one for each core that reads.
type sqlite struct {
	writer                                        *sql.DB
	addUser, find, cityOf, take, addOrder, append *sql.Stmt
	pull, sell, trim, sum                         *sql.Stmt
}

func openSQLite(b *harness.B) shop {
	name := filepath.Join(b.TempDir(), "db") + "?_journal_mode=WAL&_synchronous=FULL&_cache_size=-262144"
	open := func(connections int) *sql.DB {
		db, err := sql.Open("sqlite3", name)
		b.Check(err)
		b.Cleanup(func() { b.Check(db.Close()) })
		db.SetMaxOpenConns(connections)
		db.SetMaxIdleConns(connections)
		return db
	}
	writer, readers := open(1), open(runtime.NumCPU())
	_, err := writer.Exec(tables, products)
	b.Check(err)
	prepare := func(db *sql.DB, text string) *sql.Stmt {
		statement, err := db.Prepare(text)
		b.Check(err)
		return statement
	}
	return &sqlite{
		writer:   writer,
		addUser:  prepare(writer, "INSERT INTO users VALUES (?, ?, ?, ?)"),
		find:     prepare(readers, "SELECT id, email, city, name FROM users WHERE email = ?"),
		cityOf:   prepare(writer, "SELECT city FROM users WHERE id = ?"),
		take:     prepare(writer, "UPDATE products SET stock = stock - 1 WHERE id = ?"),
		addOrder: prepare(writer, "INSERT INTO orders VALUES (?, ?, ?, ?)"),
		append:   prepare(writer, "INSERT INTO events (product) VALUES (?)"),
		pull:     prepare(writer, "SELECT id, product FROM events ORDER BY id LIMIT 1000"),
		sell:     prepare(writer, "UPDATE products SET sales = sales + 1 WHERE id = ?"),
		trim:     prepare(writer, "DELETE FROM events WHERE id <= ?"),
		sum:      prepare(readers, "SELECT sum(sales) FROM products"),
	}
}

func (s *sqlite) transact(fn func(*sql.Tx) error) error {
	tx, err := s.writer.Begin()
	if err != nil {
		return err
	}
	if err := fn(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func exec(statement *sql.Stmt, args ...any) error {
	_, err := statement.Exec(args...)
	return err
}

func (s *sqlite) load(users []user) error {
	return s.transact(func(tx *sql.Tx) (err error) {
		add := tx.Stmt(s.addUser)
		for _, u := range users {
			err = errors.Join(err, exec(add, u.ID, u.Email, u.City, u.Name))
		}
		return err
	})
}

func (s *sqlite) insert(u user) error { return exec(s.addUser, u.ID, u.Email, u.City, u.Name) }

func (s *sqlite) byEmail(email string) (u user, err error) {
	err = s.find.QueryRow(email).Scan(&u.ID, &u.Email, &u.City, &u.Name)
	return u, err
}

func (s *sqlite) order(number, buyer, item int64) error {
	return s.transact(func(tx *sql.Tx) error {
		var city string
		err := tx.Stmt(s.cityOf).QueryRow(buyer).Scan(&city)
		return errors.Join(err, exec(tx.Stmt(s.take), item), exec(tx.Stmt(s.addOrder), number, buyer, item, city), exec(tx.Stmt(s.append), item))
	})
}

func (s *sqlite) enqueue(messages int) error {
	return s.transact(func(tx *sql.Tx) (err error) {
		add := tx.Stmt(s.append)
		for range messages {
			err = errors.Join(err, exec(add, 0))
		}
		return err
	})
}

func (s *sqlite) process(messages int, sell bool, seen func()) (err error) {
	for left := messages; left > 0 && err == nil; {
		err = s.transact(func(tx *sql.Tx) error {
			items, last, err := s.next(tx)
			update := tx.Stmt(s.sell)
			for _, item := range items {
				if seen(); sell {
					err = errors.Join(err, exec(update, item))
				}
			}
			left -= len(items)
			return errors.Join(err, exec(tx.Stmt(s.trim), last))
		})
	}
	return err
}

func (s *sqlite) next(tx *sql.Tx) (items []int64, last int64, _ error) {
	rows, err := tx.Stmt(s.pull).Query()
	if err != nil {
		return nil, 0, err
	}
	for err == nil && rows.Next() {
		var item int64
		err = rows.Scan(&last, &item)
		items = append(items, item)
	}
	return items, last, errors.Join(err, rows.Err(), rows.Close())
}

func (s *sqlite) sales() (total int64, err error) {
	err = s.sum.QueryRow().Scan(&total)
	return total, err
}
