package rpc

import (
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
)

// ownKeys are the fields that this package reads, and no command does.
var ownKeys = strings.Fields(`input rowset filter_of_attributes legacy_filter count
	enable_table_index enable_row_index enable_range_index enable_any_unpacking rows_as rows_as_unless_arrow
	input_format output_format`)

// A command ignores a parameter that it does not know, so a misspelt field would be dropped in silence.
func TestEveryFieldOfARequestIsKnownToItsCommand(t *testing.T) {
	for name, m := range services()["ApiService"].methods {
		if m.info == nil {
			continue
		}
		for _, key := range rpcwire.Keys(m.Input()) {
			known := m.info.Takes(key) || m.info.Unsupported().Has(key) || slices.Contains(m.info.NoEffect, key)
			if !known && !slices.Contains(ownKeys, key) {
				t.Errorf("%s has the field %s, which %s does not take", name, key, m.info.Name)
			}
		}
	}
}

func TestEveryAdapterHasAMethodAndNoLackingOneHas(t *testing.T) {
	api, discovery := services()["ApiService"].methods, services()["DiscoveryService"].methods
	for name := range adapters {
		if api[string(name)] == nil && discovery[string(name)] == nil {
			t.Errorf("no method is named %s", name)
		}
	}
	for _, name := range lacking {
		if api[name] != nil {
			t.Errorf("%s is served", name)
		}
	}
}

func TestEveryMethodHasACommandOrServesItself(t *testing.T) {
	for name, m := range services()["ApiService"].methods {
		if m.info == nil && adapters[m.Name()].serve == nil {
			t.Errorf("%s names no command that exists", name)
		}
	}
}
