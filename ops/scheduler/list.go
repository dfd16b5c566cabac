package scheduler

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
)

const briefOperationAttributes = `id type operation_type state authenticated_user brief_progress brief_spec
	runtime_parameters start_time finish_time suspended weight`

// The values that a cluster takes in filters, of which some never occur here.
const (
	operationTypes  = `map reduce join_reduce map_reduce sort merge erase vanilla remote_copy`
	operationStates = `none starting orphaned waiting_for_agent initializing preparing materializing revive_initializing
	reviving reviving_jobs pending running completing completed aborting aborted failing failed`
	jobStates = `none waiting running aborting completed failed aborted lost`
	jobTypes  = `map ordered_map partition_map sorted_reduce join_reduce partition_reduce reduce_combiner vanilla
	sorted_merge ordered_merge unordered_merge shallow_merge partition simple_sort intermediate_sort final_sort remote_copy`
)

// checkFilter refuses a misspelt value, which would otherwise match nothing in silence.
func checkFilter[T ~string](name string, filter *T, known string) error {
	if filter != nil && !slices.Contains(strings.Fields(known), string(*filter)) {
		return errs.Generic("Error reading parameter /%s: %.64q is not one of %q", name, *filter, strings.Fields(known))
	}
	return nil
}

// passes reports whether a value is what a filter asks for, if it asks.
func passes[T comparable](filter *T, value T) bool { return filter == nil || *filter == value }

// tally counts the distinct values of an item, and reports whether one of them passes a filter.
func tally[T ~string](counts map[string]int, filter *T, values ...T) bool {
	slices.Sort(values)
	values = slices.Compact(values)
	for _, value := range values {
		counts[string(value)]++
	}
	return filter == nil || slices.Contains(values, *filter)
}

// mentions reports whether text, in lower case, is in what an operation is known by.
func (r *record) mentions(text string) bool {
	var known strings.Builder
	fmt.Fprintln(&known, r.ID, r.User, r.state(), r.Type)
	for _, tree := range r.Runtime.Trees {
		fmt.Fprintln(&known, tree.Pool)
	}
	for key := range r.Runtime.Annotations {
		fmt.Fprintln(&known, key)
	}
	for _, source := range []any{r.Spec.Brief, r.Runtime.Annotations} {
		var tree any
		if rowcodec.Convert(source, &tree) == nil {
			writeLeaves(&known, tree)
		}
	}
	for _, input := range r.Inputs {
		fmt.Fprintln(&known, input.Path.Path)
	}
	return strings.Contains(strings.ToLower(known.String()), text)
}

func writeLeaves(out *strings.Builder, tree any) {
	switch tree := yson.ValueOf(tree).(type) {
	case map[string]any:
		for _, item := range tree {
			writeLeaves(out, item)
		}
	case []any:
		for _, item := range tree {
			writeLeaves(out, item)
		}
	default:
		fmt.Fprintln(out, tree)
	}
}

// operationFilter counts the operations that it is shown, each by what has passed the filters before.
type operationFilter struct {
	yt.ListOperationsOptions
	trees, users, pools, states, types map[string]int
	withFailedJobs                     int
}

func (f *operationFilter) admits(r *record) bool {
	start := r.startTime()
	if f.FromTime != nil && start.Before(time.Time(*f.FromTime)) || f.ToTime != nil && !start.Before(time.Time(*f.ToTime)) ||
		f.Filter != nil && !r.mentions(strings.ToLower(*f.Filter)) {
		return false
	}
	var trees, pools []string
	for name, tree := range r.Runtime.Trees {
		trees, pools = append(trees, name), append(pools, tree.Pool)
	}
	if !tally(f.trees, f.PoolTree, trees...) || !tally(f.users, f.User, r.User) || !tally(f.pools, f.Pool, pools...) ||
		!tally(f.states, f.State, r.state()) || !tally(f.types, f.Type, r.Type) {
		return false
	}
	if r.Counter.Failed > 0 {
		f.withFailedJobs++
	}
	return passes(f.WithFailedJobs, r.Counter.Failed > 0)
}

// Access passes the operations on which a user has every one of some permissions. Nil passes all.
type Access struct {
	Subject     string
	Permissions []yt.Permission
}

func (a *Access) admits(session *tree.Session, r *record) (bool, error) {
	if a == nil {
		return true, nil
	}
	for _, permission := range a.Permissions {
		verdict, err := session.AsRoot().CheckPermissionByACL(a.Subject, permission, r.Runtime.ACL, true)
		if err != nil {
			return false, errs.BadParameter("access", err)
		}
		if verdict.Action != yt.ActionAllow {
			return false, nil
		}
	}
	return true, nil
}

// List answers list_operations.
func (s *Scheduler) List(session *tree.Session, o yt.ListOperationsOptions, access *Access) (Attributes, error) {
	limit, direction := ptr.Or(o.Limit, 100), ptr.Or(o.CursorDirection, "past")
	switch {
	case limit < 0:
		return nil, errs.Generic("Parameter /limit must be nonnegative")
	case direction != "past" && direction != "future" && direction != "none":
		return nil, errs.Generic(`Parameter /cursor_direction must be "past" or "future"`)
	case access != nil && access.Subject == "":
		return nil, errs.MissingParameter("access/subject")
	case o.Attributes == nil:
		o.Attributes = strings.Fields(briefOperationAttributes)
	}
	if err := cmp.Or(checkFilter("state", o.State, operationStates), checkFilter("type", o.Type, operationTypes),
		operationAttributes.check("Operation", o.Attributes, absentOperationAttributes)); err != nil {
		return nil, err
	}
	counts := func() map[string]int { return map[string]int{} }
	f := operationFilter{ListOperationsOptions: o, trees: counts(), users: counts(), pools: counts(), states: counts(), types: counts()}
	beyond := map[string]int{"past": -1, "future": 1}[direction]
	var found []*record
	for _, stored := range records.All(session.Reader()) {
		r, _ := s.current(stored)
		open, err := access.admits(session, r)
		if err != nil {
			return nil, err
		}
		if open && f.admits(r) && (o.Cursor == nil || beyond == 0 || r.startTime().Compare(time.Time(*o.Cursor)) == beyond) {
			found = append(found, r)
		}
	}
	slices.SortFunc(found, func(a, b *record) int { return cmp.Or(b.startTime().Compare(a.startTime()), b.ID.Compare(a.ID)) })
	page := found[:min(limit, len(found))]
	if direction == "future" {
		page = found[len(found)-len(page):]
	}
	operations := make([]Attributes, len(page))
	for i, r := range page {
		operations[i] = r.attributes(session, o.Attributes)
	}
	answer := Attributes{"operations": operations, "incomplete": len(page) < len(found)}
	if ptr.Or(o.IncludeCounters, true) {
		answer["pool_tree_counts"], answer["user_counts"], answer["pool_counts"] = f.trees, f.users, f.pools
		answer["state_counts"], answer["type_counts"], answer["failed_jobs_count"] = f.states, f.types, f.withFailedJobs
	}
	return answer, nil
}
