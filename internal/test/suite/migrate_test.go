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
		_, err := c.Exec(ctx, "ALTER TABLE citizens ADD COLUMN IF NOT EXISTS junk int; DROP INDEX IF EXISTS by_city")
		Check(t, err)
		var stop atomic.Bool
		var writers sync.WaitGroup
		for w, model := range acknowledged {
			writers.Go(func() { writeCitizens(t, table, model, w, uint64(round), &stop) })
		}
		options := append([]miniyt.TableOption{miniyt.Dropped("junk")}[:round%2], citizenIndexes...)
		changesLeft.Store(random.Int64N(40))
		_, _ = miniyt.EnsureTable[citizen](context.WithValue(ctx, migrating{}, true), c, citizensPath, options...) // it may die
		stop.Store(true)
		writers.Wait()

		Check(t, engineOf(c).Reopen())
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
