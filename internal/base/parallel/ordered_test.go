package parallel

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func TestOrderedFinishesInOrderUpToTheFirstFailure(t *testing.T) {
	const jobs, workers = 200, 4
	for _, failing := range []int{0, 1, 77, jobs} {
		var held [workers]int
		taken, finished := 0, 0
		err := Ordered(workers, Steps{
			Take: func(worker int) (bool, error) {
				held[worker] = taken
				taken++
				return taken < jobs, nil
			},
			Work: func(worker int) error {
				runtime.Gosched()
				if held[worker] >= failing {
					panic(held[worker])
				}
				return nil
			},
			Finish: func(worker int) error {
				if held[worker] != finished {
					t.Errorf("job %d is finished in the place of job %d", held[worker], finished)
				}
				finished++
				return nil
			},
		})
		if finished != failing || (err == nil) != (failing == jobs) || err != nil && !strings.Contains(err.Error(), fmt.Sprint(": ", failing)) {
			t.Errorf("with job %d failing, %d are finished: %v", failing, finished, err)
		}
	}
}
