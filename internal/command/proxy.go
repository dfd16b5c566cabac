package command

// ClusterVersion is the release of YTsaurus whose behaviour miniyt follows.
const ClusterVersion = "25.1.0-miniyt"

// GetVersion asks for the version of the cluster.
type GetVersion struct {
	Call[struct {
		Version string `yson:"version"`
	}] `yson:"-"`
}

// DiscoverProxies asks for the addresses that serve a protocol.
type DiscoverProxies struct {
	Call[struct {
		Proxies []string `yson:"proxies"`
	}] `yson:"-"`
	Type        string `yson:"type,omitempty"` // rpc if unset
	Role        string `yson:"role,omitempty"`
	AddressType string `yson:"address_type,omitempty"`
	NetworkName string `yson:"network_name,omitempty"`

	Address string `yson:"-"` // by which the request came, if over HTTP
	// RPCAddress returns that of the RPC proxy, or "" if there is none. It may be nil.
	RPCAddress func() (string, error) `yson:"-"`
}

func init() {
	declare[GetVersion](Info{Name: "get_version", Unwrap: "version"})
	declare[DiscoverProxies](Info{Name: "discover_proxies", Only: V4, NoEffect: []string{"role", "address_type", "network_name"}})
}
