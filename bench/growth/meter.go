//go:build unix

package main

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"syscall"
	"time"
)

// cost is what a step took.
type cost struct {
	cpu, wall time.Duration
	heap      float64 // the most live bytes above those at its start
}

// meter measures one step. It reads the live heap after each collection: those that the step causes,
// and those that [meter.collect] adds, whose time is not counted.
type meter struct {
	cost
	base     float64
	cpuFrom  time.Duration
	wallFrom time.Time

	mu      sync.Mutex // guards heap and stopped
	stopped bool
}

func startMeter() *meter {
	runtime.GC()
	m := &meter{base: liveHeap()}
	m.watch()
	m.resume()
	return m
}

// watch samples after the next collection, and so on until the meter stops.
func (m *meter) watch() {
	runtime.AddCleanup(new(*int), func(m *meter) {
		if m.sample() {
			m.watch()
		}
	}, m)
}

func (m *meter) sample() (running bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.stopped {
		m.heap = max(m.heap, liveHeap()-m.base)
	}
	return !m.stopped
}

func (m *meter) resume() { m.cpuFrom, m.wallFrom = cpuTime(), time.Now() }

// collect samples now. Beside a large heap, a step may never cause a collection by itself.
func (m *meter) collect() {
	m.cpu += cpuTime() - m.cpuFrom
	m.wall += time.Since(m.wallFrom)
	runtime.GC()
	m.sample()
	m.resume()
}

func (m *meter) stop() cost {
	m.collect()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stopped = true
	return m.cost
}

func liveHeap() float64 {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return float64(samples[0].Value.Uint64())
}

// cpuTime returns the user and system time of the process.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
