package suite

import (
	"errors"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yterrors"
)

type (
	contactWithFax struct {
		ID   int64   `yson:"id,key"`
		Name string  `yson:"name"`
		Fax  *string `yson:"fax"`
	}
	contactWithoutFax struct {
		ID   int64  `yson:"id,key"`
		Name string `yson:"name"`
	}
)

const contactsPath = "//home/contacts"

func filledContacts(t *testing.T, c miniyt.Client, count int) {
	rows := make([]contactWithFax, count)
	for i := range rows {
		rows[i] = contactWithFax{int64(i), "name", new("fax")}
	}
	Check(t, ensured[contactWithFax](t, c, contactsPath).Put(t.Context(), rows...))
}

func TestATransactionFromBeforeAMigrationRunsAgain(t *testing.T) {
	for name, option := range map[string]miniyt.TableOption{"a copy": miniyt.Dropped("fax"), "an index": miniyt.Index("by_name", "name")} {
		ctx, c := t.Context(), Open(t)
		filledContacts(t, c, 10)
		var count int64
		Check(t, miniyt.Transact(ctx, c, func(tx yt.TabletTx) (err error) {
			table := ensured[contactWithoutFax](t, c, contactsPath, option).In(tx)
			if name == "an index" {
				count, err = table.By("by_name").Count(ctx)
			} else {
				count, err = table.Count(ctx)
			}
			return err
		}))
		if count != 10 {
			t.Errorf("after %s, the transaction has counted %d rows", name, count)
		}
	}
}

func TestAScanAcrossAMigrationIsWholeOrFails(t *testing.T) {
	const rows = 5000
	ctx, c := t.Context(), Open(t)
	filledContacts(t, c, rows)
	read := 0
	for _, err := range ensured[contactWithoutFax](t, c, contactsPath).All(ctx) {
		if errors.Is(err, yterrors.CodeTimestampOutOfRange) {
			return
		}
		Check(t, err)
		if read++; read == 1 {
			ensured[contactWithoutFax](t, c, contactsPath, miniyt.Dropped("fax"))
		}
	}
	if read != rows {
		t.Errorf("the scan has ended after %d rows", read)
	}
}

func TestAnOpenTableNoticesThatAColumnHasGone(t *testing.T) {
	ctx, c := t.Context(), Open(t)
	filledContacts(t, c, 1)
	old := ensured[contactWithFax](t, c, contactsPath)
	ensured[contactWithoutFax](t, c, contactsPath, miniyt.Dropped("fax"))
	_, _, getErr := old.Get(ctx, 0)
	_, _, pageErr := old.Page(ctx, "", 1)
	for _, err := range []error{getErr, pageErr} {
		if err == nil || !strings.Contains(err.Error(), `"fax"`) {
			t.Errorf("got %v", err)
		}
	}
}

func TestOnlyItsTableChangesAnIndexInSQL(t *testing.T) {
	ctx, c := t.Context(), Open(t)
	filledContacts(t, c, 2)
	table := ensured[contactWithFax](t, c, contactsPath, miniyt.Index("by_name", "name"))
	for _, statement := range []string{"DELETE FROM `%s`", "TRUNCATE `%s`", "INSERT INTO `%s` (name, id) VALUES ('x', 7)"} {
		statement = strings.Replace(statement, "%s", contactsPath+".by_name", 1)
		if _, err := c.Exec(ctx, statement); err == nil || !strings.Contains(err.Error(), "holds an index") {
			t.Errorf("%s: %v", statement, err)
		}
	}
	if count, err := table.By("by_name").Count(ctx); count != 2 || err != nil {
		t.Errorf("the index has %d rows: %v", count, err)
	}
}

func TestACursorServesOneTable(t *testing.T) {
	ctx, c := t.Context(), Open(t)
	filledContacts(t, c, 2)
	_, cursor, err := ensured[contactWithFax](t, c, contactsPath).Page(ctx, "", 1)
	Check(t, err)
	if _, _, err := ensured[contactWithFax](t, c, "//home/others").Page(ctx, cursor, 1); !errors.Is(err, miniyt.ErrBadCursor) {
		t.Errorf("got %v", err)
	}
}

func TestATableIsNotRenamedToAPath(t *testing.T) {
	c := Open(t)
	filledContacts(t, c, 1)
	if _, err := c.Exec(t.Context(), "ALTER TABLE contacts RENAME TO `//home/others`"); err == nil || !strings.Contains(err.Error(), "is a path") {
		t.Errorf("got %v", err)
	}
	wantChildren(t, c, "contacts")
}
