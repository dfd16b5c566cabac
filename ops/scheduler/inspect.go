package scheduler

import (
	"fmt"
	"maps"
	"slices"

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

// JobSpec answers get_job_spec. On a cluster that is an internal message; this has the parts that a spec sets.
func (s *Scheduler) JobSpec(session *tree.Session, id guid.GUID, options yt.GetJobSpecOptions) (Attributes, error) {
	v, err := s.readableJob(session, nil, id)
	if err != nil {
		return nil, err
	}
	details := Attributes{"operation_id": v.Operation, "task_name": v.Task}
	if !options.OmitInputTableSpecs {
		details["input_table_specs"] = tableSpecs(v.inputPaths())
	}
	if user := v.userJobSpec(); user != nil {
		details["user_job_spec"] = user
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

// userJobSpec returns the command of a user job and its surroundings, or nil for another job.
func (v jobView) userJobSpec() Attributes {
	var full map[string]any
	_ = yson.Unmarshal(v.operation.Spec.Full, &full) // it is our own encoding
	key := map[string]string{
		"map": "mapper", "ordered_map": "mapper", "partition_map": "mapper", "reduce_combiner": "reduce_combiner",
		"sorted_reduce": "reducer", "join_reduce": "reducer", "partition_reduce": "reducer",
	}[v.Type]
	if tasks, vanilla := full["tasks"].(map[string]any); vanilla && v.Type == string(yt.OperationVanilla) {
		full, key = tasks, v.Task
	}
	given, found := full[key].(map[string]any)
	if !found {
		return nil
	}
	variables, _ := given["environment"].(map[string]any)
	environment := []string{}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		environment = append(environment, fmt.Sprint(name, "=", variables[name]))
	}
	user := Attributes{"shell_command": given["command"], "environment": environment}
	for _, name := range []string{"memory_limit", "max_stderr_size", "port_count", "check_input_fully_consumed", "use_yamr_descriptors"} {
		user[name] = given[name]
	}
	return user
}
