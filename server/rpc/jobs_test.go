package rpc_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/test/rpctest"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yttest"
)

// startJob runs an operation of one job, and returns the ids of both as fields.
func (p peer) startJob(command string) (op, job string) {
	p.t.Helper()
	if runtime.GOOS == "windows" {
		p.t.Skip("the job needs a shell")
	}
	started := p.do("StartOperation", `{operation_type=vanilla;spec={tasks={t={job_count=1;command="`+command+`"}}}}`)
	op = `operation_id="` + started["operation_id"].(string) + `"`
	for len(p.jobs(op)) == 0 {
		runtime.Gosched()
	}
	return op, `job_id="` + p.jobs(op)[0].(map[string]any)["id"].(string) + `"`
}

func (p peer) jobs(fields string) []any {
	p.t.Helper()
	found, _ := p.do("ListJobs", "{"+fields+"}")["jobs"].([]any)
	return found
}

func TestTheNewerMethodsAndFieldsOfOperations(t *testing.T) {
	_, p := connect(t, rpctest.Go, yttest.With(miniyt.ShellJobs()))
	op, job := p.startJob("sleep 600")
	equal(t, len(p.jobs(op+`;to_time="1971-01-01T00:00:00.000000Z"`)), 0)
	equal(t, p.jobs(op + ";filter_of_attributes={keys=[job_id]}")[0].(map[string]any)["state"], nil)

	spec, err := p.New("GetJobSpec").Do("{" + job + "}")
	suite.Check(t, err)
	equal(t, strings.Contains(string(spec.Body), "job_spec_ext"), true)

	equal(t, p.do("CheckOperationPermission", "{"+op+";user=root;permission=manage}")["action"], any("allow"))
	p.do("PatchOperationSpec", "{"+op+`;patches=[{path="/max_failed_job_count";value=77}]}`)
	operation, err := p.New("GetOperation").Do("{" + op + "}")
	suite.Check(t, err)
	var patched struct {
		Spec answer `yson:"full_spec"`
	}
	suite.Check(t, operation.Decode(&patched))
	equal(t, text(patched.Spec["max_failed_job_count"]), "77")
}

func TestAnEmptyStandardErrorIsOneAttachment(t *testing.T) {
	_, p := connect(t, rpctest.Go, yttest.With(miniyt.ShellJobs()))
	op, job := p.startJob("true")
	for len(p.jobs(op+";state=completed")) == 0 {
		runtime.Gosched()
	}
	a, err := p.New("GetJobStderr").Do("{" + op + ";" + job + "}")
	suite.Check(t, err)
	equal(t, len(a.Attachments), 1)
}
