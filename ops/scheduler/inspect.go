package scheduler

import (
	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yson"
)

// CheckPermission answers check_operation_permission.
func (s *Scheduler) CheckPermission(session *tree.Session, ref Ref, user string, permission yt.Permission) (yt.CheckPermissionResult, error) {
	r, _, err := s.find(session, ref)
	if err != nil {
		return yt.CheckPermissionResult{}, err
	}
	verdict, err := session.AsRoot().CheckPermissionByACL(user, permission, r.Runtime.ACL, true)
	if err == nil && user == r.User {
		verdict.Action = yt.ActionAllow
	}
	return yt.CheckPermissionResult{Action: verdict.Action}, err
}

// JobSpec answers get_job_spec. On a cluster that is an internal message; this has its outline.
func (s *Scheduler) JobSpec(session *tree.Session, id guid.GUID, options yt.GetJobSpecOptions) (Attributes, error) {
	v, err := s.readableJob(session, nil, id)
	if err != nil {
		return nil, err
	}
	details := Attributes{"operation_id": v.Operation, "task_name": v.Task}
	if !options.OmitInputTableSpecs {
		details["input_table_specs"] = tableSpecs(v.inputPaths())
	}
	if !options.OmitOutputTableSpecs {
		outputs, err := v.outputPaths()
		if err != nil {
			return nil, err
		}
		details["output_table_specs"] = tableSpecs(outputs)
	}
	return Attributes{"type": v.Type, "version": 0, "resource_limits": Attributes{"user_slots": 1}, "job_spec_ext": details}, nil
}

func tableSpecs[P any](paths []P) []Attributes {
	specs := make([]Attributes, len(paths))
	for i, path := range paths {
		specs[i] = Attributes{"path": path}
	}
	return specs
}

// outputPaths returns the outputs of the job's task if it is a vanilla one, and else of its operation.
func (v jobView) outputPaths() ([]any, error) {
	type outputs struct {
		One  any   `yson:"output_table_path"`
		Many []any `yson:"output_table_paths"`
	}
	var given struct {
		outputs
		Tasks map[string]outputs `yson:"tasks"`
	}
	if err := yson.Unmarshal(v.operation.Spec.Provided, &given); err != nil {
		return nil, err
	}
	if given.One != nil {
		return []any{given.One}, nil
	}
	return append(given.Many, given.Tasks[v.Task].Many...), nil
}
