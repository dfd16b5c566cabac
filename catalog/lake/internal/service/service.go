// Package service is the lake of one instance: it runs the lake's commands, and opens tables for SQL.
package service

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/internal/folders"
	"github.com/miniyt/miniyt/catalog/lake/internal/register"
	"github.com/miniyt/miniyt/catalog/lake/internal/s3"
	"github.com/miniyt/miniyt/catalog/lake/internal/space"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Service implements [engine.Lake].
//
// Lock order: a table's node in Cypress, commits, settling, a folder's lock, then the register's.
type Service struct {
	host    engine.LakeHost
	space   *space.Space
	root    *client.Client
	folders folders.Records
	changes changes
	remote  remoteState
	leases  leases

	history   *history
	ancestors []ancestor

	loading  sync.Mutex // guards setting register, which a fork reads only when it needs it
	register *register.Register

	// commits is shared by whatever adds files to a table, and held alone for the moment of a backup.
	commits sync.RWMutex
	// settling is held to enter tables in the register, and from reading a record of the trash to
	// dropping it. Otherwise a slow sweep could erase what a new table has written since a quicker one.
	settling sync.Mutex
}

// maxReadMemory bounds what the files that are being read from object storage hold, if the budget allows so much.
const maxReadMemory = 256 << 20

// Open starts the lake of an instance. In a durable one it first settles what a crash left.
func Open(host engine.LakeHost, config space.Config) (engine.Lake, error) {
	config.DataDir, config.ReadMemory = host.Dir, min(maxReadMemory, host.MemoryBudget/8)
	space, err := space.New(config)
	if err != nil {
		return nil, errs.Generic("Cannot open the lake: %w", err)
	}
	s := newService(host, space)
	if host.Dir == "" {
		return s, nil
	}
	if err := s.recover(context.Background()); err != nil {
		return nil, errs.Generic("Cannot open the lake: %w", err)
	}
	return s, nil
}

func newService(host engine.LakeHost, space *space.Space) *Service {
	return &Service{
		host: host, space: space, root: client.New(host.Driver, ""),
		folders: folders.Of(catalog.DefaultRoot), history: new(history),
	}
}

// load must succeed before the register is used.
func (s *Service) load(ctx context.Context) (err error) {
	s.loading.Lock()
	defer s.loading.Unlock()
	if s.register == nil {
		s.register, err = register.Load(ctx, s.root, s.space.Key)
	}
	return err
}

// Close implements [engine.Lake].
func (s *Service) Close() {
	for _, a := range s.ancestors {
		a.leave()
	}
	_ = s.space.Close() // what resists stays in the temporary directory
}

// Settle implements [engine.Lake].
func (s *Service) Settle(ctx context.Context) error {
	// This runs after every commit, so the usual answer takes one cheap read and no wait.
	if asked, _ := s.folders.Discarded(ctx, s.root); s.remote.allStuck(asked) && len(s.ended()) == 0 {
		return nil
	}
	if err := s.load(ctx); err != nil {
		return err
	}
	s.settling.Lock()
	defer s.settling.Unlock()
	s.followChanges(ctx)
	return s.sweep(ctx)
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
	case *command.ReadIcebergCatalog:
		return c.serveIceberg(ctx, readOperations, &cmd.IcebergRequest, &cmd.Result)
	case *command.ChangeIcebergCatalog:
		return c.serveIceberg(ctx, changeOperations, &cmd.IcebergRequest, &cmd.Result)
	case *command.CompactLakeTable:
		return explain(c.compact(ctx, cmd), "compact", cmd.Table)
	case *command.ExpireLakeSnapshots:
		return explain(c.expire(ctx, cmd), "expire the snapshots of", cmd.Table)
	case *command.RemoveLakeOrphans:
		return explain(c.removeOrphans(ctx, cmd), "remove the orphans of", cmd.Table)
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
	cmd.Result.Site = s.space.Site()
	if cmd.Locate != nil {
		folder, _ := s.space.Locate(*cmd.Locate) // one that is out of reach has an address too
		cmd.Result.URI = folder.URI()
	}
	if cmd.Folder == nil {
		return nil
	}
	if _, err := s.space.Locate(*cmd.Folder); err != nil {
		return nil // nothing can have been written there
	}
	if err := cmp.Or(s.load(ctx), s.makeFresh(ctx, *cmd.Folder)); err != nil {
		return err
	}
	folder, err := s.reach(ctx, s.occupant(*cmd.Folder))
	if err == nil {
		cmd.Result.HasData, err = hasData(folder)
	}
	switch {
	case err == nil:
		return nil
	case s.host.Superuser(cmd.User):
		return yterrors.Errorf(codeOf(err), "The folder %s cannot be listed: %w", folder.URI(), err)
	}
	return yterrors.Errorf(codeOf(err), "The folder %s cannot be listed", folder.URI()) // the cause may name a partition
}

// CodeAttribute carries the catalog's code of an error over the wire.
const CodeAttribute = "catalog_code"

// codeOf tells a failure of object storage, which may pass, from the rest.
func codeOf(err error) yterrors.ErrorCode {
	if errors.Is(err, s3.ErrUnavailable) {
		return yterrors.CodeUnavailable
	}
	return yterrors.Convert(err).Code
}

func explain(err error, action, table string) error { return explainOf(err, action+" table", table) }

func explainOf(err error, action, name string) error {
	if err == nil {
		return nil
	}
	code := codeOf(err)
	var known *catalog.Error
	switch {
	case errors.Is(err, catalog.ErrTableNotFound), errors.Is(err, catalog.ErrDatabaseNotFound):
		code = yterrors.CodeResolveError
	case errors.Is(err, catalog.ErrTableAlreadyExist), errors.Is(err, catalog.ErrDatabaseAlreadyExist):
		code = yterrors.CodeAlreadyExists
	case errors.Is(err, yterrors.CodeAuthorizationError):
		known = &catalog.Error{Code: catalog.ErrAccessDenied}
	}
	explained := yterrors.Errorf(code, "Cannot %s %.128q: %w", action, name, err)
	if known != nil || errors.As(err, &known) {
		return explained.With(CodeAttribute, string(known.Code))
	}
	return explained
}
