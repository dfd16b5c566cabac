package suite

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
)

type login struct {
	ID    int64     `yson:"id,key"`
	Token string    `yson:"token"`
	Until time.Time `yson:"until"`
	Note  string    `yson:"note,omitempty"`
}

func TestExpiredRowsAreGoneAtOnce(t *testing.T) {
	for _, dialled := range []bool{false, true} {
		ctx, instance := t.Context(), Open(t)
		c, clock := instance, engineOf(instance).Clock()
		if dialled {
			var err error
			c, err = miniyt.Dial(Serve(t, instance), miniyt.Token(""))
			Check(t, err)
			defer c.Close()
		}
		table := ensured[login](t, c, "//home/logins", miniyt.ExpiresAt("until"), miniyt.Unique("by_token", "token"))
		soon, late := clock.Now().Add(10*time.Second).Truncate(time.Second).UTC(), clock.Now().Add(5*time.Hour).Truncate(time.Second).UTC()
		alive := []login{{ID: 1, Token: "never"}, {ID: 2, Token: "late", Until: late}}
		Check(t, table.Put(ctx, alive...))
		for id, token := range map[int64]string{3: "a", 4: "b", 5: "c", 6: "d", 7: "e"} {
			Check(t, table.Put(ctx, login{id, token, soon, "old"}))
		}
		wantSQL(t, c, "SELECT count(*) FROM logins", "7")

		clock.Advance(20 * time.Second)
		wantRowsOf(t, "All", table.All(ctx), alive)
		wantRowsOf(t, "by_token", table.By("by_token").All(ctx), backwards(alive))
		_, found, err := table.By("by_token").Get(ctx, "a")
		count, countErr := table.Count(ctx)
		if found || count != 2 || err != nil || countErr != nil {
			t.Errorf("found %t, count %d: %v, %v", found, count, err, countErr)
		}
		if err := table.Update(ctx, func(*login) error { return nil }, 3); !errors.Is(err, miniyt.ErrNotFound) {
			t.Errorf("Update: %v", err)
		}
		wantSQL(t, c, "SELECT count(*) FROM logins", "2")

		// Their keys and their unique values are free, and their other columns do not come back.
		_, err = c.Exec(ctx, "INSERT INTO logins (id, token, until) VALUES (3, 'b', ?)", late)
		Check(t, err)
		narrow, err := miniyt.OpenTable[struct {
			ID    int64     `yson:"id,key"`
			Token string    `yson:"token"`
			Until time.Time `yson:"until"`
		}](ctx, c, table.Path())
		Check(t, err)
		for r, err := range narrow.Prefix(ctx, 1) {
			r.ID, r.Token = 5, "f"
			Check(t, errors.Join(err, narrow.Put(ctx, r)))
		}
		Check(t, miniyt.Transact(ctx, c, func(tx yt.TabletTx) error { return table.In(tx).Insert(ctx, login{ID: 6, Token: "e"}) }))
		wantSQL(t, c, "SELECT id, token, note FROM logins WHERE id > 2 ORDER BY id", "3|b|null;5|f|null;6|e|")

		if !dialled { // whose sweeps follow the real clock
			clock.Advance(7 * time.Hour)
			wantSQL(t, c, "SELECT count(*) FROM [//home/logins.by_token]", "3")
		}
	}
}

func TestATimeThatWouldNeverComeIsRefused(t *testing.T) {
	ctx := t.Context()
	table := ensured[login](t, Open(t), "//home/logins", miniyt.ExpiresAt("until"))
	for _, until := range []time.Time{time.Unix(0, 0), time.Unix(-5, 0)} {
		if err := table.Put(ctx, login{ID: 1, Until: until}); err == nil || !strings.Contains(err.Error(), "cannot expire at 19") {
			t.Errorf("%v: %v", until, err)
		}
	}
	Check(t, table.Put(ctx, login{ID: 1}, login{ID: 2, Until: time.Unix(1, 0)}))
	wantRowsOf(t, "All", table.All(ctx), []login{{ID: 1}})
}
