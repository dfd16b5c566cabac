// Package sqlx_test runs sqlx, unchanged, on miniyt's driver.
package sqlx_test

import (
	"database/sql"
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	_ "github.com/miniyt/miniyt/sqldriver"
)

type person struct {
	ID   int64          `db:"id"`
	Name string         `db:"name"`
	City sql.NullString `db:"city"`
	Born time.Time      `db:"born"`
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSQLX(t *testing.T) {
	db, err := sqlx.Connect("miniyt", ":memory:?folder=//tmp")
	check(t, err)
	defer func() { check(t, db.Close()) }()
	db.MustExec("CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT NOT NULL, city TEXT, born DATE)")
	born := time.Date(1990, 5, 17, 0, 0, 0, 0, time.UTC)
	people := []person{{1, "a", sql.NullString{String: "Oslo", Valid: true}, born}, {2, "b", sql.NullString{}, born}, {3, "c", sql.NullString{}, born}}

	tx := db.MustBegin()
	_, err = tx.NamedExec("INSERT INTO people (id, name, city, born) VALUES (:id, :name, :city, :born)", people)
	check(t, err)
	query, args, err := sqlx.In("SELECT * FROM people WHERE id IN (?) ORDER BY id", []int{1, 2})
	check(t, err)
	var got []person
	check(t, tx.Select(&got, tx.Rebind(query), args...))
	if !reflect.DeepEqual(got, people[:2]) {
		t.Errorf("the transaction reads %v", got)
	}
	check(t, tx.Commit())

	rename, err := db.PrepareNamed("UPDATE people SET name = name || :name WHERE id = :id RETURNING *")
	check(t, err)
	var renamed person
	check(t, errors.Join(rename.Get(&renamed, people[2]), rename.Close()))
	deleted, err := db.MustExec("DELETE FROM [//tmp/people] WHERE city IS NULL").RowsAffected()
	if check(t, err); renamed.Name != "cc" || deleted != 2 {
		t.Errorf("renamed %v, and deleted %d", renamed, deleted)
	}
	if err := db.Get(&renamed, "SELECT * FROM people WHERE id = $1", 3); !errors.Is(err, sql.ErrNoRows) {
		t.Errorf("a deleted row gives %v", err)
	}
}
