package engine

import (
	"context"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
)

func init() {
	handle((*Engine).getVersion)
	handle((*Engine).discoverProxies)
}

func (*Engine) getVersion(_ context.Context, cmd *command.GetVersion) error {
	cmd.Result.Version = command.ClusterVersion
	return nil
}

func (*Engine) discoverProxies(_ context.Context, cmd *command.DiscoverProxies) error {
	switch cmd.Type {
	case "http":
		if cmd.Address != "" {
			cmd.Result.Proxies = []string{cmd.Address}
		}
	case "", "rpc":
		if cmd.RPCAddress == nil {
			return nil
		}
		address, err := cmd.RPCAddress()
		if address != "" {
			cmd.Result.Proxies = []string{address}
		}
		return err
	case "grpc": // not served
	default:
		return errs.Generic("Error reading parameter /type: %q is not a proxy type", cmd.Type)
	}
	return nil
}
