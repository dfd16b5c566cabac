// Package scheduler schedules and runs operations.
//
// An operation is registered, and locks its tables, in one commit. Its goroutine then plans tasks,
// each a list of units of work, and waits while the [Scheduler] runs a job for each unit in a free
// slot, again if need be. Jobs write chunks that no table names; one last commit hands those of the
// completed jobs to the outputs and stores the operation's history. So a crash at any point leaves
// the outputs as they were, and a record that [Recover] marks as failed.
//
// The packages beneath it read specs (spec), move rows (flow) and run processes (shell).
//
// This package is miniyt's own, and may change in any release.
package scheduler
