package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake/internal/iceberg"
	"github.com/miniyt/miniyt/catalog/lake/internal/s3"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// The files rest*.go are the Iceberg REST catalog. Its namespaces are the databases, and its tables
// those of their tables that have Iceberg data.

type request = command.IcebergRequest

// operation returns an answer for JSON, or nil for none.
type operation func(caller, context.Context, *request) (any, error)

var (
	readOperations = map[string]operation{
		"getConfig":             func(caller, context.Context, *request) (any, error) { return nil, nil },
		"listNamespaces":        caller.listNamespaces,
		"loadNamespaceMetadata": caller.loadNamespace,
		"listTables":            caller.listTables,
		"tableExists":           caller.tableExists,
		"loadTable":             caller.loadTable,
	}
	changeOperations = map[string]operation{
		"createNamespace":  caller.createNamespace,
		"updateProperties": caller.updateNamespace,
		"dropNamespace":    caller.dropNamespace,
		"createTable":      caller.createTable,
		"registerTable":    caller.registerTable,
		"updateTable":      caller.updateTable,
		"renameTable":      caller.renameTable,
		"dropTable":        caller.dropTable,
	}
)

func (c caller) serveIceberg(ctx context.Context, operations map[string]operation, r *request, out *command.IcebergAnswer) error {
	run, known := operations[r.Operation]
	switch {
	case !known:
		return asFault(badRequest("the command has no operation %.64q", r.Operation))
	case len(r.Body) > command.MaxIcebergBody:
		return asFault(badRequest("the body is over the limit of %d bytes", command.MaxIcebergBody))
	case r.PageSize < 0:
		return asFault(badRequest("pageSize must be positive"))
	}
	answer, err := run(c, ctx, r)
	if err != nil || answer == nil {
		return asFault(err)
	}
	body, err := json.Marshal(answer)
	out.Body = string(body)
	return err
}

// fault is an error whose type in the protocol is given.
type fault struct {
	kind command.IcebergFault
	error
}

func failWith(kind command.IcebergFault, format string, args ...any) error {
	return fault{kind, fmt.Errorf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return failWith(command.IcebergBadRequest, format, args...)
}

// faults gives the type of any other error. The first cause that matches counts.
var faults = []struct {
	cause error
	kind  command.IcebergFault
}{
	{iceberg.ErrUnsettled, command.IcebergCommitUnknown},
	{s3.ErrUnavailable, command.IcebergUnavailable},
	{yterrors.CodeUnavailable, command.IcebergUnavailable},
	{iceberg.ErrOutdated, command.IcebergCommitFailed},
	{iceberg.ErrInvalid, command.IcebergBadRequest},
	{catalog.ErrBadRequest, command.IcebergBadRequest},
	{catalog.ErrAccessDenied, command.IcebergForbidden},
	{yterrors.CodeAuthorizationError, command.IcebergForbidden},
	{storage.ErrForeign, command.IcebergForbidden},
	{catalog.ErrTableNotFound, command.IcebergNoTable},
	{catalog.ErrDatabaseNotFound, command.IcebergNoNamespace},
	{catalog.ErrTableAlreadyExist, command.IcebergExists},
	{catalog.ErrDatabaseAlreadyExist, command.IcebergExists},
	{catalog.ErrDatabaseNotEmpty, command.IcebergNotEmpty},
	{catalog.ErrVersionConflict, command.IcebergCommitFailed},
	{yterrors.CodeConcurrentTransactionLockConflict, command.IcebergCommitFailed},
	{yterrors.CodeMaxAttributeSizeViolation, command.IcebergBadRequest},
}

var faultCodes = map[command.IcebergFault]yterrors.ErrorCode{
	command.IcebergForbidden: yterrors.CodeAuthorizationError, command.IcebergExists: yterrors.CodeAlreadyExists,
	command.IcebergNoTable: yterrors.CodeResolveError, command.IcebergNoNamespace: yterrors.CodeResolveError,
}

func kindOf(err error) command.IcebergFault {
	if given, ok := errors.AsType[fault](err); ok {
		return given.kind
	}
	for _, f := range faults {
		if errors.Is(err, f.cause) {
			return f.kind
		}
	}
	return command.IcebergServiceFailure
}

func asFault(err error) error {
	if err == nil {
		return nil
	}
	kind := kindOf(err)
	code := cmp.Or(faultCodes[kind], yterrors.Convert(err).Code)
	return yterrors.Errorf(code, "%v", err).With(command.IcebergFaultAttribute, string(kind))
}

func parseBody(r *request, into any) error {
	if err := json.Unmarshal([]byte(r.Body), into); err != nil {
		return badRequest("the body is not what %s takes: %w", r.Operation, err)
	}
	return nil
}

// page returns those of the names that a listing is asked for, and the token of the next page or nil.
// A token is the last name of its page, so that a change between two pages hides no other name.
func page(r *request, names []string, keep func(name string) (bool, error)) (kept []string, next *string, _ error) {
	slices.Sort(names)
	for _, name := range names {
		if name <= r.PageToken {
			continue
		}
		if ok, err := keep(name); err != nil {
			return nil, nil, err
		} else if !ok {
			continue
		}
		if len(kept) == r.PageSize && r.PageSize > 0 {
			return kept, &kept[len(kept)-1], nil
		}
		kept = append(kept, name)
	}
	return kept, nil, nil
}

// levelSeparator joins the levels of a namespace in a request.
const levelSeparator = "\x1f"

// identifier is the name of a table.
type identifier struct {
	Namespace []string `json:"namespace"`
	Name      string   `json:"name"`
}

func (id identifier) database() string { return strings.Join(id.Namespace, levelSeparator) }
