package suite

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/ops"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// closedTable makes the user "eve" and a table, from the text of its attributes and rows.
func closedTable(t *testing.T, c miniyt.Client, path ypath.Path, attributes string, rows ...string) {
	t.Helper()
	eve := &yt.CreateObjectOptions{IgnoreExisting: true, Attributes: map[string]any{"name": "eve"}}
	_, err := c.CreateObject(t.Context(), yt.NodeUser, eve)
	Check(t, err)
	options := &yt.CreateNodeOptions{}
	Check(t, yson.Unmarshal([]byte(attributes), &options.Attributes))
	_, err = c.CreateNode(t.Context(), path, yt.NodeTable, options)
	Check(t, err)
	if len(rows) > 0 {
		Check(t, appendTexts(t, c, path, rows...))
	}
}

func appendTexts(t *testing.T, c miniyt.Client, path ypath.Path, rows ...string) error {
	w, err := c.WriteTable(t.Context(), ypath.Rich{Path: path, Append: new(true)}, nil)
	Check(t, err)
	for _, text := range rows {
		Check(t, w.Write(yson.RawValue(text)))
	}
	return w.Commit()
}

func TestSQLReplaceKeepsAccess(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		closedTable(t, c, "//tmp/t", `{inherit_acl=%false; owner=guest; account=sys; acl=[
			{action=allow; subjects=[users]; permissions=[read]};
			{action=deny; subjects=[eve]; permissions=[read]; columns=[pay]}]}`)
		guard := func() (found map[string]any) {
			options := &yt.GetNodeOptions{Attributes: []string{"acl", "inherit_acl", "owner", "account"}}
			Check(t, c.GetNode(t.Context(), ypath.Path("//tmp/t/@"), &found, options))
			return found
		}
		before := guard()
		_, err := c.LinkNode(t.Context(), ypath.Path("//tmp/t"), ypath.Path("//tmp/link"), nil)
		Check(t, err)
		for _, name := range []string{"t", "link"} {
			wantSQL(t, c, "create or replace table [//tmp/"+name+"] as select '"+name+"' as name, 7 as pay", "1")
			if after := guard(); !reflect.DeepEqual(after, before) {
				t.Errorf("after replacing %s: %v, want %v", name, after, before)
			}
			wantSQL(t, c.As("eve"), "select name from [//tmp/t]", name)
			wantSQL(t, c.As("eve"), "select pay from [//tmp/"+name+"]", "!Access denied")
		}
		wantSQL(t, c.As("eve"), "create or replace table [//tmp/t] as select 1 as pay", "!Access denied")
	})
}

func TestSQLReplacesOnlyStaticTables(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		closedTable(t, c, "//tmp/d", `{dynamic=%true; schema=[{name=k; type=int64; sort_order=ascending}; {name=v; type=int64}]}`)
		wantSQL(t, c, "create or replace table [//tmp/d] as select 1 as k", "!is dynamic")
		Check(t, c.MountTable(t.Context(), "//tmp/d", nil))
		wantSQL(t, c, "create or replace table [//tmp/d] as select 1 as k", "!is dynamic")
		wantSQL(t, c, "insert into [//tmp/d] values (1, 2)", "1")
		wantSQL(t, c, "create or replace table [//tmp] as select 1 as k", `!has type "map_node"`)
	})
}

func TestSQLClosesColumnsOutsideTheSchema(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		closedTable(t, c, "//tmp/t", `{acl=[{action=deny; subjects=[eve]; permissions=[read]; columns=[pay]}]}`, `{name=ann; pay=7}`)
		wantSQL(t, c.As("eve"), "select name from [//tmp/t]", "ann")
		wantSQL(t, c.As("eve"), "select * from [//tmp/t]", "!Access denied")
	})
}

func TestAppendErrorHidesTheLastKey(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		closedTable(t, c, "//tmp/t", `{schema=[{name=k; type=string; sort_order=ascending}];
			acl=[{action=deny; subjects=[eve]; permissions=[read]}]}`, `{k=zoe}`)
		err := appendTexts(t, c.As("eve"), "//tmp/t", `{k=ann}`)
		WantCode(t, err, yterrors.CodeSortOrderViolation)
		if text := fmt.Sprintf("%+v", err); strings.Contains(text, "zoe") {
			t.Errorf("the error shows the key: %s", text)
		}
	})
}

func TestOperationErrorsNeedRead(t *testing.T) {
	c, ctx := Open(t), t.Context()
	closedTable(t, c, "//tmp/in", `{}`, `{k=zoe}`)
	fail := ops.Mapper(func(_ *ops.Job, in map[string]any, _ func(map[string]any)) error { return fmt.Errorf("bad row %v", in) })
	op, err := ops.Map(fail).From(ypath.Path("//tmp/in")).Set("max_failed_job_count", 1).Start(ctx, c)
	Check(t, err)
	WantCode(t, op.Wait(ctx), yterrors.CodeMaxFailedJobsLimitExceeded)
	for user, want := range map[string]bool{"root": true, "eve": false} {
		status, err := c.As(user).GetOperation(ctx, op.ID(), nil)
		Check(t, err)
		listed, err := c.As(user).ListOperations(ctx, &yt.ListOperationsOptions{Attributes: []string{"result"}})
		Check(t, err)
		jobs, err := c.As(user).ListJobs(ctx, op.ID(), nil)
		Check(t, err)
		var node any
		Check(t, c.As(user).GetNode(ctx, ypath.Path("//sys/operations").Child(op.ID().String()).Attr("result"), &node, nil))
		for _, answer := range []any{status, listed, jobs, node} {
			text, err := yson.Marshal(answer)
			Check(t, err)
			if strings.Contains(string(text), "zoe") != want {
				t.Errorf("%s sees the row: %t, in %s", user, !want, text)
			}
		}
	}
}
