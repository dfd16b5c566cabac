package client

import (
	"context"
	"errors"
	"io"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/ops/gojob"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

func encodeParameter(name string, value any) (yson.RawValue, error) {
	raw, err := yson.MarshalFormat(value, yson.FormatBinary)
	if err != nil {
		return nil, errs.Generic("Error writing parameter /%s: %w", name, err)
	}
	return raw, nil
}

// describe runs a command whose result is a map of attributes, and decodes that.
func describe[T any](ctx context.Context, c *Calls, cmd command.Command) (*T, error) {
	if err := c.do(ctx, cmd); err != nil {
		return nil, err
	}
	result := new(T)
	if err := yson.Unmarshal(*cmd.Answer().(*yson.RawValue), result); err != nil {
		return nil, errs.Generic("Error reading the answer of %s: %w", command.InfoOf(cmd).Name, err)
	}
	return result, nil
}

// download runs a command whose result is bytes, and returns them all.
func (c *Calls) download(ctx context.Context, cmd command.Command) ([]byte, error) {
	if err := c.do(ctx, cmd); err != nil {
		return nil, err
	}
	stream := cmd.Answer().(*command.Bytes)
	data, err := io.ReadAll(stream)
	return data, errors.Join(err, stream.Close())
}

func operation(id yt.OperationID) command.Operation { return command.Operation{OperationID: id} }

// StartOperation implements [yt.OperationStartClient].
func (c *Calls) StartOperation(
	ctx context.Context, opType yt.OperationType, spec any, options *yt.StartOperationOptions,
) (id yt.OperationID, err error) {
	cmd := &command.StartOperation{Type: opType, Start: command.Start{StartOperationOptions: ptr.Value(options)}}
	if carrier, ok := spec.(gojob.Spec); ok {
		spec, cmd.Funcs = carrier.Wire, carrier.Funcs
	}
	if cmd.Spec, err = encodeParameter("spec", spec); err == nil {
		err = c.do(ctx, cmd)
	}
	return cmd.Result.OperationID, err
}

// AbortOperation implements [yt.LowLevelSchedulerClient].
func (c *Calls) AbortOperation(ctx context.Context, id yt.OperationID, options *yt.AbortOperationOptions) error {
	return c.do(ctx, &command.AbortOperation{Operation: operation(id), AbortOperationOptions: ptr.Value(options)})
}

// CompleteOperation implements [yt.LowLevelSchedulerClient].
func (c *Calls) CompleteOperation(ctx context.Context, id yt.OperationID, _ *yt.CompleteOperationOptions) error {
	return c.do(ctx, &command.CompleteOperation{Operation: operation(id)})
}

// SuspendOperation implements [yt.LowLevelSchedulerClient].
func (c *Calls) SuspendOperation(ctx context.Context, id yt.OperationID, options *yt.SuspendOperationOptions) error {
	return c.do(ctx, &command.SuspendOperation{Operation: operation(id), SuspendOperationOptions: ptr.Value(options)})
}

// ResumeOperation implements [yt.LowLevelSchedulerClient].
func (c *Calls) ResumeOperation(ctx context.Context, id yt.OperationID, _ *yt.ResumeOperationOptions) error {
	return c.do(ctx, &command.ResumeOperation{Operation: operation(id)})
}

// UpdateOperationParameters implements [yt.LowLevelSchedulerClient].
func (c *Calls) UpdateOperationParameters(ctx context.Context, id yt.OperationID, params any, _ *yt.UpdateOperationParametersOptions) error {
	raw, err := encodeParameter("parameters", params)
	if err != nil {
		return err
	}
	return c.do(ctx, &command.UpdateOperationParameters{Operation: operation(id), Parameters: raw})
}

// GetOperation implements [yt.LowLevelSchedulerClient].
func (c *Calls) GetOperation(ctx context.Context, id yt.OperationID, options *yt.GetOperationOptions) (*yt.OperationStatus, error) {
	return describe[yt.OperationStatus](ctx, c, &command.GetOperation{
		Operation: operation(id), GetOperationOptions: ptr.Value(options),
	})
}

// GetOperationByAlias implements [yt.LowLevelSchedulerClient].
func (c *Calls) GetOperationByAlias(ctx context.Context, alias string, options *yt.GetOperationOptions) (*yt.OperationStatus, error) {
	cmd := &command.GetOperation{Operation: command.Operation{Alias: alias}, GetOperationOptions: ptr.Value(options)}
	return describe[yt.OperationStatus](ctx, c, cmd)
}

// ListOperations implements [yt.LowLevelSchedulerClient].
func (c *Calls) ListOperations(ctx context.Context, options *yt.ListOperationsOptions) (*yt.ListOperationsResult, error) {
	return describe[yt.ListOperationsResult](ctx, c, &command.ListOperations{ListOperationsOptions: ptr.Value(options)})
}

// ListJobs implements [yt.LowLevelSchedulerClient].
func (c *Calls) ListJobs(ctx context.Context, id yt.OperationID, options *yt.ListJobsOptions) (*yt.ListJobsResult, error) {
	return describe[yt.ListJobsResult](ctx, c, &command.ListJobs{Operation: operation(id), ListJobsOptions: ptr.Value(options)})
}

// GetJob implements [yt.LowLevelSchedulerClient].
func (c *Calls) GetJob(ctx context.Context, id yt.OperationID, job yt.JobID, options *yt.GetJobOptions) (*yt.JobStatus, error) {
	status, err := describe[yt.JobStatus](ctx, c, &command.GetJob{Operation: operation(id), JobID: job, GetJobOptions: ptr.Value(options)})
	if err == nil {
		status.ID = job // which this command alone calls job_id
	}
	return status, err
}

// GetJobStderr implements [yt.LowLevelSchedulerClient].
func (c *Calls) GetJobStderr(ctx context.Context, id yt.OperationID, job yt.JobID, _ *yt.GetJobStderrOptions) ([]byte, error) {
	return c.download(ctx, &command.GetJobStderr{Operation: operation(id), JobID: job})
}

// GetJobFailContext implements [yt.JobClient].
func (c *Calls) GetJobFailContext(ctx context.Context, id yt.OperationID, job yt.JobID, _ *yt.GetJobFailContextOptions) ([]byte, error) {
	return c.download(ctx, &command.GetJobFailContext{Operation: operation(id), JobID: job})
}

// GetJobInput implements [yt.JobClient].
func (c *Calls) GetJobInput(ctx context.Context, job yt.JobID, _ *yt.GetJobInputOptions) (io.ReadCloser, error) {
	cmd := &command.GetJobInput{JobID: job}
	err := c.do(ctx, cmd)
	return cmd.Result.ReadCloser, err
}

// GetJobInputPaths implements [yt.JobClient].
func (c *Calls) GetJobInputPaths(ctx context.Context, job yt.JobID, _ *yt.GetJobInputPathsOptions) ([]ypath.Rich, error) {
	cmd := &command.GetJobInputPaths{JobID: job}
	err := c.do(ctx, cmd)
	return cmd.Result, err
}

// DumpJobContext implements [yt.JobClient].
func (c *Calls) DumpJobContext(ctx context.Context, job yt.JobID, path ypath.YPath, _ *yt.DumpJobContextOptions) error {
	return c.do(ctx, &command.DumpJobContext{JobID: job, Path: command.PathOf(path)})
}

// AbortJob implements [yt.JobClient].
func (c *Calls) AbortJob(ctx context.Context, job yt.JobID, options *yt.AbortJobOptions) error {
	return c.do(ctx, &command.AbortJob{JobID: job, AbortJobOptions: ptr.Value(options)})
}

// AbandonJob implements [yt.JobClient].
func (c *Calls) AbandonJob(ctx context.Context, job yt.JobID, _ *yt.AbandonJobOptions) error {
	return c.do(ctx, &command.AbandonJob{JobID: job})
}

// SignalJob implements [yt.JobClient].
func (c *Calls) SignalJob(ctx context.Context, job yt.JobID, signal string, _ *yt.SignalJobOptions) error {
	return c.do(ctx, &command.SignalJob{JobID: job, Signal: signal})
}
