package main

import (
	"github.com/spf13/cobra"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog/lake"
)

// lakeFlags say where the files of the catalog's tables may lie.
type lakeFlags struct {
	warehouse string
	roots     []string
}

func (f *lakeFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.warehouse, "warehouse", "", "keep the files of catalog tables in this `directory`, or in s3://BUCKET/PREFIX (default: under --data, else temporary)")
	flags.StringArrayVar(&f.roots, "lake-root", nil, "`directory`, or s3://BUCKET/PREFIX, whose files catalog locations and queries may reach; may be repeated")
}

// declareLocal is declare for a command that has --proxy, whose server has directories of its own.
func (f *lakeFlags) declareLocal(cmd *cobra.Command) {
	f.declare(cmd)
	cmd.MarkFlagsMutuallyExclusive("proxy", "warehouse")
	cmd.MarkFlagsMutuallyExclusive("proxy", "lake-root")
}

func (f *lakeFlags) option() miniyt.Option {
	return lake.Enable(lake.Warehouse(f.warehouse), lake.Roots(f.roots...))
}
