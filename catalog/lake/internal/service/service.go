// Package service is the lake of one instance: it runs the lake's commands, and opens tables for SQL.
package service

import (
	"context"
	"errors"
	"io/fs"
	"sync"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/internal/folders"
	"github.com/miniyt/miniyt/catalog/lake/internal/disk"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/errs"
	"github.com/miniyt/miniyt/internal/warehouse"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Service implements [engine.Lake].
//
// Lock order: a table's node in Cypress, then sweeping, then a folder's lock.
type Service struct {
	host    engine.LakeHost
	space   *disk.Space
	root    *client.Client
	folders folders.Records
	// sweeping is held from reading a record of the trash to dropping it. Otherwise a slow sweep
	// could erase what a new table has written since a quicker one.
	sweeping sync.Mutex
}

// Open starts the lake of an instance. In a durable one it first settles what a crash left.
func Open(host engine.LakeHost, warehouse string, roots []string) (engine.Lake, error) {
	space, err := disk.NewSpace(warehouse, host.Dir, roots)
	if err != nil {
		return nil, errs.Generic("Cannot open the lake: %w", err)
	}
	s := newService(host, space)
	if host.Dir != "" {
		s.recover(context.Background())
	}
	return s, nil
}

func newService(host engine.LakeHost, space *disk.Space) *Service {
	return &Service{host: host, space: space, root: client.New(host.Driver, ""), folders: folders.Of(catalog.DefaultRoot)}
}

// Fork implements [engine.Lake].
func (s *Service) Fork(host engine.LakeHost) (engine.Lake, error) {
	space, err := s.space.Fork()
	if err != nil {
		return nil, err
	}
	return newService(host, space), nil
}

// Close implements [engine.Lake].
func (s *Service) Close() { _ = s.space.Close() } // what resists stays in the temporary directory

// recover drops its errors: one bad folder must not keep the instance shut, and the next use of
// its table tries again, and reports them.
func (s *Service) recover(ctx context.Context) {
	_ = s.Sweep(ctx)
	tables, _ := s.placedTables(ctx)
	for _, t := range tables {
		_ = t.folder.Recover()
	}
}

// Sweep implements [engine.Lake].
func (s *Service) Sweep(ctx context.Context) error {
	// This runs after every commit, so the usual answer takes one cheap read and no lock.
	var waiting []string
	if err := s.listNode(ctx, s.folders.Trash(), &waiting); err == nil && len(waiting) == 0 {
		return nil
	}
	s.sweeping.Lock()
	defer s.sweeping.Unlock()
	return s.folders.Sweep(ctx, s.root, func(f warehouse.Folder, keep []string) error {
		folder, err := s.space.Locate(f)
		if err != nil || folder.ReadOnly() {
			return nil // the files are not this instance's to erase
		}
		return folder.Erase(keep)
	})
}

// Do implements [engine.Lake].
func (s *Service) Do(ctx context.Context, cmd command.Command) error {
	c := caller{Service: s, user: cmd.Request().User}
	switch cmd := cmd.(type) {
	case *command.AppendLakeTable:
		return explain(c.append(ctx, cmd), "append to", cmd.Table)
	case *command.ReadLakeTable:
		return explain(c.read(ctx, cmd), "read", cmd.Table)
	case *command.ListLakePartitions:
		return explain(c.listPartitions(ctx, cmd), "list the partitions of", cmd.Table)
	case *command.ListLakeSnapshots:
		return explain(c.listSnapshots(ctx, cmd), "list the snapshots of", cmd.Table)
	case *command.InspectLake:
		return s.inspect(ctx, cmd)
	case *command.SettleLake:
		if cmd.Table == "" {
			return s.makeFresh(ctx, cmd.Folder)
		}
		return explain(c.redefine(ctx, cmd.Table), "update the metadata of", cmd.Table)
	}
	return yterrors.Errorf(yterrors.CodeNoSuchMethod, "The lake has no command %s", command.InfoOf(cmd).Name)
}

func (s *Service) inspect(ctx context.Context, cmd *command.InspectLake) error {
	if cmd.Result.Site = s.space.Site(); cmd.Folder == nil {
		return nil
	}
	folder, err := s.space.Locate(*cmd.Folder)
	if err != nil {
		return nil // nothing can have been written there
	}
	if err := s.makeFresh(ctx, *cmd.Folder); err != nil {
		return err
	}
	err = folder.View(func(dir *disk.Dir) error {
		return dir.Walk(".", func(string, int64) error { return fs.ErrExist })
	})
	if cmd.Result.HasData = err == fs.ErrExist; cmd.Result.HasData {
		return nil
	}
	return err
}

// makeFresh makes sure that no deleted table's files are left in a folder.
func (s *Service) makeFresh(ctx context.Context, f warehouse.Folder) error {
	failure := s.Sweep(ctx)
	if failure == nil {
		return nil
	}
	if pending, err := s.folders.Pending(ctx, s.root, f); err == nil && !pending {
		return nil
	}
	return errs.Generic("The folder holds files of a deleted table, which cannot be erased: %w", failure)
}

// CodeAttribute carries the catalog's code of an error over the wire.
const CodeAttribute = "catalog_code"

func explain(err error, action, table string) error {
	if err == nil {
		return nil
	}
	code := yterrors.Convert(err).Code
	var known *catalog.Error
	switch {
	case errors.Is(err, catalog.ErrTableNotFound), errors.Is(err, catalog.ErrDatabaseNotFound):
		code = yterrors.CodeResolveError
	case errors.Is(err, yterrors.CodeAuthorizationError):
		known = &catalog.Error{Code: catalog.ErrAccessDenied}
	}
	explained := yterrors.Errorf(code, "Cannot %s table %.128q: %w", action, table, err)
	if known != nil || errors.As(err, &known) {
		return explained.With(CodeAttribute, string(known.Code))
	}
	return explained
}
