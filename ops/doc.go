// Package ops runs operations: it builds their specs, waits for them, and lets Go functions be their
// mappers, reducers and combiners.
//
//	err := ops.Sort("name").From(in).To(out).Run(ctx, c)
//
// A Go function runs in the process of the instance, so it may be a closure, and a debugger and
// coverage see it. Like any job it runs on several goroutines at once, and again after a failure. It
// needs an instance from miniyt.Open; a dialled cluster takes [Shell] commands, as does an instance
// opened with miniyt.ShellJobs.
package ops
