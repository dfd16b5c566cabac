package engine

import (
	"context"
	"slices"
	"time"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tx/master"
	"github.com/miniyt/miniyt/yt/guid"
)

// Lake is the data side of the catalog. It is opt-in, so the engine knows it only by this interface.
type Lake interface {
	// Do runs the commands that name a lake.
	command.Driver
	// Source opens the catalog's tables and Parquet files for one statement. It is also a [sql.Lake], and is closed after use.
	Source(cmd *command.ExecuteSQL) sql.Source
	// Watch stands before the commands that can define or delete a table.
	Watch(ctx context.Context, cmd command.Command, next command.Driver) error
	// Settle follows the changes of the catalog that have been committed, and erases the folders of
	// deleted tables.
	Settle(ctx context.Context) error
	// Backup returns the tables' files as they are when it calls moment.
	Backup(ctx context.Context, moment func() error) (LakeBackup, error)
	// Check reads every file that a backup would hold.
	Check(ctx context.Context) error
	// Fork opens the lake of a fork.
	Fork(host LakeHost) (Lake, error)
	Close()
}

// LakeBackup is files that stay readable until Release.
type LakeBackup struct {
	Files   []store.BackupFile
	Release func()
}

// LakeHost is what an instance gives its lake.
type LakeHost struct {
	Driver       command.Driver // passes no interceptor
	Dir          string         // empty in memory
	MemoryBudget int64
	Now          func() time.Time
	// Superuser reports whether a user is beyond every ACL.
	Superuser func(user string) bool
	// Topmost returns the outermost transaction around one, and whether that one is alive.
	Topmost func(id guid.GUID) (guid.GUID, bool)
}

// LakeOpener opens the lake of an instance that starts or restarts.
type LakeOpener func(LakeHost) (Lake, error)

// lakeSlot holds an instance's lake from its start.
type lakeSlot struct{ lake Lake }

func (s *lakeSlot) Close() {
	if s.lake != nil {
		s.lake.Close()
	}
}

var lakeService = newService(func(*Engine) *lakeSlot { return new(lakeSlot) })

func init() {
	handle(needsLake[*command.AppendLakeTable])
	handle(needsLake[*command.ReadLakeTable])
	handle(needsLake[*command.ListLakePartitions])
	handle(needsLake[*command.ListLakeSnapshots])
	handle(needsLake[*command.CompactLakeTable])
	handle(needsLake[*command.ExpireLakeSnapshots])
	handle(needsLake[*command.RemoveLakeOrphans])
	handle((*Engine).inspectLake)
	handle(mayUseLake[*command.SettleLake])
}

func needsLake[C command.Command](e *Engine, ctx context.Context, cmd C) error {
	if !e.HasLake() {
		return errs.Generic("The instance keeps no data for its catalog: open it with lake.Enable")
	}
	return mayUseLake(e, ctx, cmd)
}

func mayUseLake[C command.Command](e *Engine, ctx context.Context, cmd C) error {
	if !e.HasLake() {
		return nil
	}
	return e.lake().Do(ctx, cmd)
}

// HasLake reports whether the catalog's tables can have data.
func (e *Engine) HasLake() bool { return e.config.Lake != nil }

func (e *Engine) lake() Lake { return lakeService.of(e).lake }

// attachLake makes the lake the last source of SQL, and lets it see commits. Both outlast a restart.
func (e *Engine) attachLake() {
	if !e.HasLake() {
		return
	}
	source := func(_ command.Driver, cmd *command.ExecuteSQL) sql.Source { return e.lake().Source(cmd) }
	e.config.SQLSources = append(slices.Clip(e.config.SQLSources), source)
	e.Intercept(func(ctx context.Context, cmd command.Command, next command.Driver) error {
		switch cmd.(type) {
		case *command.Set, *command.Remove:
			if !e.Closed() {
				return e.lake().Watch(ctx, cmd, next)
			}
		}
		err := next.Do(ctx, cmd)
		if commit, ok := cmd.(*command.CommitTransaction); ok && err == nil {
			if id, _, _ := subjectTransaction(cmd, commit.TransactionOptions); !master.IsTablet(id) {
				// The commit stands. A folder that resists keeps its record, and the next sweep tries again.
				_ = e.lake().Settle(context.WithoutCancel(ctx))
			}
		}
		return err
	})
}

// forkLake replaces what attachLake gave the parent.
func (e *Engine) forkLake(config Config) Config {
	if e.HasLake() {
		config.Lake, config.SQLSources = e.lake().Fork, config.SQLSources[:len(config.SQLSources)-1]
	}
	return config
}

func (e *Engine) startLake() (err error) {
	if e.HasLake() {
		host := LakeHost{
			Driver: command.DriverFunc(e.dispatch), Dir: e.config.Disk.Dir, MemoryBudget: e.budget.Limit(), Now: e.Clock().Now,
			Superuser: e.isSuperuser, Topmost: e.topmost,
		}
		lakeService.of(e).lake, err = e.config.Lake(host)
	}
	return err
}

func (e *Engine) isSuperuser(user string) bool {
	s, err := e.tree().Session(e.store.View(), tree.Request{User: user})
	return err == nil && s.Superuser()
}

func (e *Engine) topmost(id guid.GUID) (guid.GUID, bool) {
	lineage, _ := master.Lineage(e.store.View(), id) // it fails for one that has ended
	if len(lineage) == 0 {
		return guid.GUID{}, false
	}
	return lineage[len(lineage)-1], true
}
