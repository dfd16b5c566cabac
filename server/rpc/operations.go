package rpc

import (
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt/yson"
)

// listJobs gives each state twice, since the C++ client reads only that of the controller.
func listJobs(c *call, cmd *command.ListJobs) error {
	if err := c.execute(cmd); err != nil {
		return err
	}
	var page command.Params
	var jobs []command.Params
	if err := yson.Unmarshal(cmd.Result, &page); err != nil {
		return err
	}
	if err := page.Get("jobs", &jobs); err != nil {
		return err
	}
	for _, job := range jobs {
		if state, asked := job["state"]; asked {
			job["controller_state"] = state
		}
	}
	var err error
	if page["jobs"], err = yson.MarshalFormat(jobs, yson.FormatBinary); err != nil {
		return err
	}
	return c.answerWith(page)
}
