package parallel

import (
	"strings"
	"sync/atomic"
	"testing"
)

func TestEachCallsEveryIndexOnce(t *testing.T) {
	var perWorker [3]int // unguarded: a worker's calls never overlap
	err := Each(len(perWorker), 100, func(worker, i int) error {
		perWorker[worker] += i
		return nil
	})
	if sum := perWorker[0] + perWorker[1] + perWorker[2]; err != nil || sum != 4950 {
		t.Fatalf("the indexes add up to %d, with error %v", sum, err)
	}
}

func TestEachStopsAtAPanic(t *testing.T) {
	var calls atomic.Int64
	err := Each(2, 100, func(_, _ int) error {
		calls.Add(1)
		panic("broken")
	})
	if err == nil || !strings.Contains(err.Error(), "broken") || calls.Load() > 2 {
		t.Fatalf("error %v after %d calls", err, calls.Load())
	}
}
