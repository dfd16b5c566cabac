package ops_test

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/ops"
	"github.com/miniyt/miniyt/yt/ypath"
)

func TestJobsReadAndWriteTheColumnsOfWriteRows(t *testing.T) {
	type call struct {
		At   time.Time     `yson:"at"`
		Took time.Duration `yson:"took"`
		Cost string        `yson:"cost" miniyt:"decimal(9,2)"`
	}
	const in, out = ypath.Path("//tmp/in"), ypath.Path("//tmp/out")
	c, want := suite.Open(t), call{time.UnixMicro(5).UTC(), time.Second, "1.50"}
	write(t, c, in, want)
	write[call](t, c, out)
	mapper := ops.Mapper(func(_ *ops.Job, row call, emit func(call)) error {
		if row != want {
			t.Errorf("the mapper got %+v", row)
		}
		emit(row)
		return nil
	})
	reducer := ops.Reducer(func(job *ops.Job, group iter.Seq[call], emit func(call)) error {
		for row := range group {
			emit(row)
			job.Emit(0, &row)
		}
		return nil
	})
	suite.Check(t, ops.MapReduce(mapper, reducer, "at").From(in).To(out).Run(t.Context(), c))
	if got := read[call](t, c, out); !slices.Equal(got, []call{want, want}) {
		t.Errorf("rows = %+v", got)
	}

	type lossy struct{ Cost struct{ cents int64 } }
	mapper = ops.Mapper(func(_ *ops.Job, _ call, emit func(lossy)) error {
		emit(lossy{})
		return nil
	})
	err := ops.Map(mapper).From(in).To(ypath.Path("//tmp/lost")).Run(t.Context(), c)
	if err == nil || !strings.Contains(fmt.Sprintf("%+v", err), "cents") {
		t.Errorf("error = %+v", err)
	}
}
