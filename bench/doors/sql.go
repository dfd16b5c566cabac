package doors

import (
	"database/sql"
	"errors"

	_ "github.com/mattn/go-sqlite3" // the peer

	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/sqldriver"
)

const columns = "title TEXT, body TEXT, owner BIGINT, estimate DOUBLE, closed BOOLEAN"

func databaseSQL(b *harness.B) door {
	db := sqldriver.OpenDB(open(b))
	b.Cleanup(func() { _ = db.Close() })
	d := sqlDoor(b, db, "BIGINT", (*digest).add)
	d.name = "database/sql"
	d.readStatic = nil // SQL has no row numbers to seek by
	return d
}

func openSQLite(b *harness.B) *sql.DB {
	db, err := sql.Open("sqlite3", ":memory:")
	b.Check(err)
	b.Cleanup(func() { _ = db.Close() })
	db.SetMaxOpenConns(1)
	return db
}

func inProcess(b *harness.B) door { return sqlite(b, (*digest).add) }

func sqlite(b *harness.B, found func(*digest, ticket)) door {
	d := sqlDoor(b, openSQLite(b), "INTEGER", found)
	d.name = "SQLite"
	return d
}

func prepare(b *harness.B, db *sql.DB, text string) *sql.Stmt {
	statement, err := db.Prepare(text)
	b.Check(err)
	return statement
}

// sqlDoor prepares every statement, and gives each row that it reads to found.
func sqlDoor(b *harness.B, db *sql.DB, integer string, found func(*digest, ticket)) door {
	_, err := db.Exec("CREATE TABLE tickets (id " + integer + " PRIMARY KEY, " + columns + "); CREATE TABLE archive (id BIGINT, " + columns + ")")
	b.Check(err)
	query := func(statement *sql.Stmt, d *digest, args ...any) error {
		rows, err := statement.Query(args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var t ticket
			if err := rows.Scan(&t.ID, &t.Title, &t.Body, &t.Owner, &t.Estimate, &t.Closed); err != nil {
				return err
			}
			found(d, t)
		}
		return rows.Err()
	}
	between := func(text string) job {
		var statement *sql.Stmt
		return func(rows []ticket, d *digest) error {
			if statement == nil {
				statement = prepare(b, db, text)
			}
			from, to := bounds(rows)
			return query(statement, d, from, to)
		}
	}
	byKey := prepare(b, db, "SELECT * FROM tickets WHERE id = ?")
	return door{
		put:          inserting(db, prepare(b, db, "INSERT OR REPLACE INTO tickets VALUES (?, ?, ?, ?, ?, ?)")),
		appendStatic: inserting(db, prepare(b, db, "INSERT INTO archive VALUES (?, ?, ?, ?, ?, ?)")),
		get: func(rows []ticket, d *digest) (err error) {
			for i := 0; i < len(rows) && err == nil; i++ {
				err = query(byKey, d, rows[i].ID)
			}
			return err
		},
		scan:       between("SELECT * FROM tickets WHERE id >= ? AND id < ?"),
		readStatic: between("SELECT * FROM archive WHERE rowid > ? AND rowid <= ?"),
	}
}

// inserting runs a statement for each row, and several of those in a transaction.
func inserting(db *sql.DB, statement *sql.Stmt) job {
	each := func(statement *sql.Stmt, rows []ticket) error {
		for _, t := range rows {
			if _, err := statement.Exec(t.ID, t.Title, t.Body, t.Owner, t.Estimate, t.Closed); err != nil {
				return err
			}
		}
		return nil
	}
	return func(rows []ticket, _ *digest) error {
		if len(rows) == 1 {
			return each(statement, rows)
		}
		tx, err := db.Begin()
		if err != nil {
			return err
		}
		return errors.Join(each(tx.Stmt(statement), rows), tx.Commit())
	}
}
