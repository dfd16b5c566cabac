package shell

import (
	"context"
	"net"

	"github.com/miniyt/miniyt/internal/base/errs"
)

// FreePorts returns different TCP ports that were free on loopback a moment ago.
func FreePorts(ctx context.Context, count int) ([]int, error) {
	ports := make([]int, count)
	for i := range ports {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, errs.Generic("Cannot find a free port for the job: %w", err)
		}
		defer listener.Close() // only at the end, so that no port comes twice
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports, nil
}
