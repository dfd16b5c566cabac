// Command bench measures miniyt beside its peers in one run, and prints each ratio.
package main

import (
	"github.com/miniyt/miniyt/bench/analytics"
	"github.com/miniyt/miniyt/bench/codec"
	"github.com/miniyt/miniyt/bench/cypress"
	"github.com/miniyt/miniyt/bench/doors"
	"github.com/miniyt/miniyt/bench/durable"
	"github.com/miniyt/miniyt/bench/files"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/bench/lake"
	"github.com/miniyt/miniyt/bench/operations"
	"github.com/miniyt/miniyt/bench/proxy"
	"github.com/miniyt/miniyt/bench/selects"
	"github.com/miniyt/miniyt/bench/service"
	"github.com/miniyt/miniyt/bench/sorted"
	"github.com/miniyt/miniyt/bench/startup"
	"github.com/miniyt/miniyt/bench/static"
)

func main() {
	harness.Main(
		startup.Workloads,
		codec.Workloads,
		sorted.Workloads,
		selects.Workloads,
		durable.Workloads,
		service.Workloads,
		cypress.Workloads,
		static.Workloads,
		proxy.Workloads,
		doors.Workloads,
		analytics.Workloads,
		files.Workloads,
		lake.Workloads,
		operations.Workloads,
		analytics.OperationWorkloads,
	)
}
