package suite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// firstCitizen is what became a citizen: the id is a text, the city has another name, and the age is narrow.
type firstCitizen struct {
	Code  string         `yson:"code,key"`
	Email sql.NullString `yson:"email"`
	Town  string         `yson:"town"`
	Age   uint8          `yson:"age"`
	Junk  string         `yson:"junk"`
}

type secondCitizen struct {
	Code string `yson:"code,key"`
}

type thirdCitizen struct {
	ID int64 `yson:"id,key"`
}

var citizenHistory = append([]miniyt.TableOption{
	miniyt.Renamed("town", "city"), miniyt.Dropped("junk"),
	miniyt.Migrate("number the citizens", func(old secondCitizen) (next thirdCitizen, err error) {
		next.ID, err = strconv.ParseInt(old.Code, 10, 64)
		return next, err
	}),
}, citizenIndexes...)

func putFirstCitizens(t *testing.T, c miniyt.Client, rows []citizen) *miniyt.Table[firstCitizen] {
	old, table := make([]firstCitizen, len(rows)), ensured[firstCitizen](t, c, citizensPath, citizenIndexes[0])
	for i, r := range rows {
		old[i] = firstCitizen{fmt.Sprint(r.ID), r.Email, r.City, uint8(r.Age), "junk"}
	}
	Check(t, table.Put(t.Context(), old...))
	return table
}

func TestMigrationsCanBeRepeatedAndRunTogether(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, rows := t.Context(), manyCitizens(200)
		putFirstCitizens(t, c, rows)
		Check(t, c.SetNode(ctx, citizensPath.Attr("team"), "billing", nil))
		var starts errgroup.Group
		for range 3 {
			starts.Go(func() error {
				_, err := miniyt.EnsureTable[citizen](ctx, c, citizensPath, citizenHistory...)
				return err
			})
		}
		Check(t, starts.Wait())
		wantIndexed(t, ensured[citizen](t, c, citizensPath, citizenHistory...), rows)
		wantChildren(t, c, "citizens", "citizens.by_city", "citizens.by_email")
		var team string
		if Check(t, c.GetNode(ctx, citizensPath.Attr("team"), &team, nil)); team != "billing" {
			t.Errorf("@team = %q", team)
		}
		wantSQL(t, c, "SELECT * FROM citizens WHERE id = 0", fmt.Sprint("0|", cmp.Or(rows[0].Email.String, "null"), "|", rows[0].City, "|", rows[0].Age))
	})
}

// crashAfter makes every change fail after so many, and reports whether one has.
func crashAfter(c miniyt.Client, changes int) (crashed *atomic.Bool) {
	var left atomic.Int64
	left.Store(int64(changes))
	crashed = new(atomic.Bool)
	engineOf(c).Intercept(func(ctx context.Context, cmd command.Command, next command.Driver) error {
		if crashed.Load() || command.InfoOf(cmd).Volatile && left.Add(-1) < 0 {
			crashed.Store(true)
			return errors.New("the process has died")
		}
		return next.Do(ctx, cmd)
	})
	return crashed
}

func TestAMigrationSurvivesACrashAtEveryStep(t *testing.T) {
	t.Parallel()
	ctx, start, rows := t.Context(), Open(t), manyCitizens(20)
	putFirstCitizens(t, start, rows)
	for changes, crashed := 0, true; crashed; changes++ {
		dying := forkOf(t, start)
		died := crashAfter(dying, changes)
		_, _ = miniyt.EnsureTable[citizen](ctx, dying, citizensPath, citizenHistory...) // it may have died only in cleaning up
		crashed = died.Load()

		next := forkOf(t, dying)
		engineOf(next).Clock().Advance(time.Minute) // past the lease
		wantIndexed(t, ensured[citizen](t, next, citizensPath, citizenHistory...), rows)
		wantChildren(t, next, "citizens", "citizens.by_city", "citizens.by_email")

		// Until the rows have changed, the old program can start again too.
		back := forkOf(t, dying)
		engineOf(back).Clock().Advance(time.Minute)
		if exists, _ := back.NodeExists(ctx, citizensPath.Attr("schema/4"), nil); exists {
			putFirstCitizens(t, back, rows)
		}
	}
}

func forkOf(t *testing.T, c miniyt.Client) miniyt.Client {
	fork, err := c.Fork()
	Check(t, err)
	t.Cleanup(func() { Check(t, fork.Close()) })
	return fork
}

func TestAMigrationLosesNothingThatItDoesNotName(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx := t.Context()
		old := putFirstCitizens(t, c, []citizen{{ID: 1}, {ID: 2}})
		sameKey := miniyt.Migrate("m", func(secondCitizen) (thirdCitizen, error) { return thirdCitizen{}, nil })
		failing := miniyt.Migrate("m", func(secondCitizen) (thirdCitizen, error) { return thirdCitizen{}, errors.New("unreadable") })
		overwriting := miniyt.Migrate("m", func(secondCitizen) (citizen, error) { return citizen{}, nil })
		for want, options := range map[string][]miniyt.TableOption{
			"its key is":           nil,
			"only 1 different key": {sameKey, citizenIndexes[0]},
			`code="1": unreadable`: {failing, citizenIndexes[0]},
			`would overwrite`:      {overwriting, citizenIndexes[0]},
			`lose its index`:       {sameKey},
			"part of its key":      {miniyt.Dropped("code")},
			"still has it":         {miniyt.Dropped("age")},
		} {
			if _, err := miniyt.EnsureTable[citizen](ctx, c, citizensPath, options...); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
			Check(t, old.Put(ctx, firstCitizen{Code: "1"}))
		}
		wantSQL(t, c, "SELECT count(*), max(junk) FROM citizens", "2|junk")
		wantChildren(t, c, "citizens", "citizens.by_email")
	})
}

func TestAMigratedQueueKeepsItsOffsets(t *testing.T) {
	type before struct {
		Title string `yson:"title"`
	}
	type after struct {
		Name string `yson:"name"`
	}
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx := t.Context()
		Check(t, ensured[before](t, c, "//tmp/q").Put(ctx, before{"a"}, before{"b"}, before{"c"}))
		Check(t, c.TrimRows(ctx, "//tmp/q", 0, 1, nil))
		queue := ensured[after](t, c, "//tmp/q", miniyt.Renamed("title", "name"))
		wantRowsOf(t, "Range", queue.Range(ctx, miniyt.Key{0, 2}, nil), []after{{"c"}})
		wantRowsOf(t, "Reverse", queue.Reverse().All(ctx), []after{{"c"}, {"b"}})
	})
}

type subscriber struct {
	ID    int64  `yson:"id,key"`
	Email string `yson:"email"`
}

type faxSubscriber struct {
	ID    int64  `yson:"id,key"`
	Email string `yson:"email"`
	Fax   string `yson:"fax"`
}

const subscribersPath ypath.Path = "//home/subscribers"

var uniqueEmail = miniyt.Unique("by_email", "email")

func wantRefused[T any](t *testing.T, c miniyt.Client, want string, options ...miniyt.TableOption) {
	t.Helper()
	if _, err := miniyt.EnsureTable[T](t.Context(), c, subscribersPath, options...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

// afterEachChange calls do after each change of the starts that are given the context which it returns.
func afterEachChange(ctx context.Context, c miniyt.Client, do func()) context.Context {
	type watched struct{}
	engineOf(c).Intercept(func(ctx context.Context, cmd command.Command, next command.Driver) error {
		err := next.Do(ctx, cmd)
		if ctx.Value(watched{}) != nil && command.InfoOf(cmd).Volatile {
			do()
		}
		return err
	})
	return context.WithValue(ctx, watched{}, true)
}

func TestNoStepOfAMigrationLetsADuplicateIn(t *testing.T) {
	type narrow struct {
		ID   int32  `yson:"id,key"`
		Mail string `yson:"mail"`
	}
	type wide struct {
		ID   int64  `yson:"id,key"`
		Mail string `yson:"mail"`
	}
	ctx, c := t.Context(), Open(t)
	Check(t, ensured[narrow](t, c, subscribersPath, miniyt.Unique("by_email", "mail")).Put(ctx, narrow{1, "taken"}))
	watched := afterEachChange(ctx, c, func() {
		for _, column := range []string{"mail", "email"} {
			if c.InsertRows(ctx, subscribersPath, []any{map[string]any{"id": 2, column: "taken"}}, nil) == nil {
				t.Errorf("a second row has the same %s", column)
			}
		}
	})
	_, err := miniyt.EnsureTable[wide](watched, c, subscribersPath, miniyt.Unique("by_email", "mail"))
	Check(t, err)
	table, err := miniyt.EnsureTable[subscriber](watched, c, subscribersPath, uniqueEmail,
		miniyt.Migrate("first", func(w wide) (wide, error) { return w, nil }),
		miniyt.Renamed("mail", "email"),
		miniyt.Migrate("second", func(s subscriber) (subscriber, error) { return s, nil }))
	Check(t, err)
	wantYield(t, table.By("by_email").All(ctx), subscriber{1, "taken"})
}

func TestAFailedMigrationLeavesTheTableInService(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, table := t.Context(), ensured[subscriber](t, c, subscribersPath, uniqueEmail)
		rows := []subscriber{{1, "A"}, {2, "a"}}
		Check(t, table.Put(ctx, rows...))
		wantWhole := func() {
			t.Helper()
			wantYield(t, table.By("by_email").All(ctx), rows...)
			Check(t, table.Put(ctx, rows...))
			wantChildren(t, c, "subscribers", "subscribers.by_email")
		}
		_, err := miniyt.EnsureTable[subscriber](ctx, c, subscribersPath, uniqueEmail,
			miniyt.Migrate("m", func(s subscriber) (subscriber, error) { return subscriber{s.ID, strings.ToLower(s.Email)}, nil }))
		if !errors.Is(err, miniyt.ErrDuplicate) {
			t.Errorf("a migration that makes duplicates: %v", err)
		}
		wantWhole()

		func() {
			defer func() { _ = recover() }()
			wantRefused[subscriber](t, c, "a panic", uniqueEmail, miniyt.Migrate("m", func(subscriber) (subscriber, error) { panic("bug") }))
		}()
		wantWhole()

		wantRefused[faxSubscriber](t, c, "unless that is a pointer", uniqueEmail, miniyt.Unique("by_fax", "fax"))
		wantWhole()
	})
}

func TestAMigrationCancelledAtAnyStepLeavesTheTableInService(t *testing.T) {
	start := Open(t)
	Check(t, ensured[faxSubscriber](t, start, subscribersPath, uniqueEmail).Put(t.Context(), faxSubscriber{1, "taken", ""}))
	same := miniyt.Migrate("m", func(s faxSubscriber) (faxSubscriber, error) { return s, nil })
	for changes, cancelled := int64(1), true; cancelled; changes++ {
		c := forkOf(t, start)
		ctx, cancel := context.WithCancel(t.Context())
		var made atomic.Int64
		ctx = afterEachChange(ctx, c, func() {
			if made.Add(1) == changes {
				cancel()
			}
		})
		_, _ = miniyt.EnsureTable[faxSubscriber](ctx, c, subscribersPath, uniqueEmail, same) // it may finish first
		cancelled = ctx.Err() != nil
		cancel()

		table, err := miniyt.OpenTable[faxSubscriber](t.Context(), c, subscribersPath)
		Check(t, err)
		Check(t, table.Put(t.Context(), faxSubscriber{2, "free", ""}))
		if err := table.Put(t.Context(), faxSubscriber{3, "taken", ""}); !errors.Is(err, miniyt.ErrDuplicate) {
			t.Errorf("cancelled after %d changes, a duplicate gives %v", changes, err)
		}
		wantChildren(t, c, "subscribers", "subscribers.by_email")
	}
}

func TestAMigrationUnderAnUndeclaredIndexIsRefused(t *testing.T) {
	type narrow struct {
		ID    int32  `yson:"id,key"`
		Email string `yson:"email"`
	}
	c := Open(t)
	table := ensured[narrow](t, c, subscribersPath, uniqueEmail)
	wantRefused[subscriber](t, c, "declare that, or drop it")
	Check(t, table.Put(t.Context(), narrow{1, "a"}))
}

func TestAMigrationDropsAColumnOnce(t *testing.T) {
	for name, first := range map[string]func(c miniyt.Client){
		"with the column":    func(c miniyt.Client) { ensured[faxSubscriber](t, c, subscribersPath) },
		"without the column": func(c miniyt.Client) { ensured[subscriber](t, c, subscribersPath) },
		"with no table":      func(miniyt.Client) {},
	} {
		ctx, c, row := t.Context(), Open(t), faxSubscriber{1, "a", "new"}
		first(c)
		ensured[subscriber](t, c, subscribersPath, miniyt.Dropped("fax"))
		Check(t, ensured[faxSubscriber](t, c, subscribersPath).Put(ctx, row))
		ensured[subscriber](t, c, subscribersPath, miniyt.Dropped("fax"))
		wantRowsOf(t, name, ensured[faxSubscriber](t, c, subscribersPath).All(ctx), []faxSubscriber{row})
	}
}

func TestAProgramFromBeforeARenamingMigrationIsRefused(t *testing.T) {
	type before struct {
		ID   int64   `yson:"id,key"`
		Mail *string `yson:"mail"`
	}
	type reusing struct {
		ID    int64  `yson:"id,key"`
		Email string `yson:"email"`
		Mail  bool   `yson:"mail"`
	}
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, renamed := t.Context(), miniyt.Renamed("mail", "email")
		Check(t, ensured[before](t, c, subscribersPath).Put(ctx, before{1, new("a")}))
		wantRefused[subscriber](t, c, `renamed to "emial", which neither`, miniyt.Renamed("mail", "emial"))
		ensured[subscriber](t, c, subscribersPath, renamed)
		wantRefused[before](t, c, `"mail" has been renamed to "email"`)

		Check(t, ensured[reusing](t, c, subscribersPath).Put(ctx, reusing{2, "b", true}))
		wantYield(t, ensured[subscriber](t, c, subscribersPath, renamed).All(ctx), subscriber{1, "a"}, subscriber{2, "b"})
		wantSQL(t, c, "SELECT count(mail) FROM subscribers", "1")
	})
}

func TestAnIndexOverANewFieldHasNoNulls(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, old := t.Context(), ensured[subscriber](t, c, subscribersPath)
		Check(t, old.Put(ctx, subscriber{1, "a"}))
		table := ensured[faxSubscriber](t, c, subscribersPath, miniyt.Index("by_fax", "fax"))
		if err := old.Put(ctx, subscriber{2, "b"}); err == nil {
			t.Error("an older program wrote a row with no fax")
		}
		wantRefused[subscriber](t, c, `required column "fax"`)
		wantYield(t, table.By("by_fax").Prefix(ctx, ""), faxSubscriber{1, "a", ""})
	})
}

func TestAMigrationDoesNotWaitForTheLeaderOfItsFolder(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		lease, err := miniyt.Elect(t.Context(), c, "//home")
		Check(t, err)
		ensured[faxSubscriber](t, c, subscribersPath, uniqueEmail)
		ensured[subscriber](t, c, subscribersPath, uniqueEmail, miniyt.Dropped("fax"))
		Check(t, lease.Abort())
	})
}

// Writers go on while indexes come and go and the table is rewritten, and the process dies at a random step.
func TestIndexesEqualTheirTableThroughWritersCrashesAndMigrations(t *testing.T) {
	t.Parallel()
	ctx, random, dir := t.Context(), rand.New(rand.NewPCG(3, 21)), t.TempDir()
	c := Open(t, miniyt.Dir(dir), FlushFrom(8<<10))
	table := ensured[citizen](t, c, citizensPath, citizenIndexes...)
	acknowledged := make([]citizenModel, 4) // each writer has its own ids
	for i := range acknowledged {
		acknowledged[i] = citizenModel{}
	}
	var changesLeft atomic.Int64
	type migrating struct{}
	engineOf(c).Intercept(func(ctx context.Context, cmd command.Command, next command.Driver) error {
		if ctx.Value(migrating{}) != nil && (changesLeft.Load() < 0 || command.InfoOf(cmd).Volatile && changesLeft.Add(-1) < 0) {
			return errors.New("the process has died")
		}
		return next.Do(ctx, cmd)
	})
	for round := range 12 {
		junk := fmt.Sprint("junk", round)
		_, err := c.Exec(ctx, "ALTER TABLE citizens ADD COLUMN "+junk+" int; DROP INDEX IF EXISTS by_city")
		Check(t, err)
		var stop atomic.Bool
		var writers sync.WaitGroup
		for w, model := range acknowledged {
			writers.Go(func() { writeCitizens(t, table, model, w, uint64(round), &stop) })
		}
		options := append([]miniyt.TableOption{miniyt.Dropped(junk)}[:round%2], citizenIndexes...)
		changesLeft.Store(random.Int64N(60))
		_, _ = miniyt.EnsureTable[citizen](context.WithValue(ctx, migrating{}, true), c, citizensPath, options...) // it may die
		stop.Store(true)
		writers.Wait()

		Check(t, engineOf(c).Reopen())
		engineOf(c).Clock().Advance(time.Minute) // past the lease
		all := citizenModel{}
		for _, model := range acknowledged {
			maps.Copy(all, model)
		}
		table = ensured[citizen](t, c, citizensPath, options...)
		wantIndexed(t, table, all.rows())
		inIndexes := `SELECT (SELECT count(*) FROM [//home/citizens.by_city]), (SELECT count(*) FROM [//home/citizens.by_email])`
		wantSQL(t, c, inIndexes, fmt.Sprint(len(all), "|", len(where(all.rows(), func(c citizen) bool { return c.Email.Valid }))))
	}
}

// writeCitizens writes rows whose emails clash only with those of the same writer, which it avoids: while a
// unique index is being built, nothing else would.
func writeCitizens(t *testing.T, table *miniyt.Table[citizen], model citizenModel, writer int, seed uint64, stop *atomic.Bool) {
	random := rand.New(rand.NewPCG(seed, uint64(writer)))
	for done := 0; done < 10 || !stop.Load(); done++ {
		r := randomCitizen(random, 30)
		r.ID, r.City = 4*r.ID+int64(writer), cmp.Or(r.City, "a")
		if r.Email = email(writer, r.Email.String); model.clashes(r) {
			continue
		}
		var err error
		if done%4 == 0 {
			if err = table.Delete(t.Context(), r.ID); err == nil {
				delete(model, r.ID)
			}
		} else if err = table.Put(t.Context(), r); err == nil {
			model[r.ID] = r
		}
		if err != nil && !errors.Is(err, yterrors.CodeTabletNotMounted) && !errors.Is(err, yterrors.CodeNoSuchTablet) {
			t.Error(err)
		}
	}
}
