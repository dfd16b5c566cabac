package scheduler

// detailedProgress is the progress with its counts of jobs as a cluster has them there: those of
// completed and aborted jobs are broken down by reason.
func (r *record) detailedProgress() any {
	c := r.Counter
	jobs := Attributes{
		"total": c.Total, "pending": c.Pending, "running": c.Running, "failed": c.Failed, "lost": c.Lost,
		"completed": Attributes{"total": c.Completed, "non-interrupted": c.Completed, "interrupted": Attributes{}},
		"aborted":   Attributes{"total": c.Aborted, "scheduled": Attributes{"other": c.Aborted}, "non_scheduled": Attributes{}},
	}
	progress := r.progress().(Attributes)
	progress["jobs"], progress["total_job_counter"] = jobs, jobs
	return progress
}
