package engine

import (
	"cmp"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
)

// readerSettings is what the parameter table_reader asks for.
type readerSettings struct {
	sample      *static.Sample // nil for every row
	byBlock     bool           // the sample is of whole blocks
	maxDuration *yson.Duration

	suppressAccess, suppressRenewal bool
}

func parseReaderSettings(config any) (r readerSettings, err error) {
	if config == nil {
		return r, nil
	}
	var given command.Params
	if err := rowcodec.Convert(config, &given); err != nil {
		return r, errs.BadParameter("table_reader", err)
	}
	var rate *float64
	var seed *uint64
	mode := "row"
	err = cmp.Or(
		given.Get("suppress_access_tracking", &r.suppressAccess),
		given.Get("suppress_expiration_timeout_renewal", &r.suppressRenewal),
		given.Get("sampling_rate", &rate),
		given.Get("sampling_seed", &seed),
		given.Get("sampling_mode", &mode),
	)
	if err == nil && mode != "row" && mode != "block" {
		err = errs.Generic(`"sampling_mode" must be "row" or "block"`)
	}
	if limit := given["max_read_duration"]; err == nil && limit != nil {
		err = yson.Unmarshal(limit, &r.maxDuration)
	}
	if err != nil {
		return r, errs.BadParameter("table_reader", err)
	}
	r.sample, err = static.NewSample(rate, seed)
	r.byBlock = r.sample != nil && mode == "block"
	return r, err
}

// addTracking joins the switches of access tracking to those that the command has as parameters of its own.
func (r readerSettings) addTracking(cmd *command.ReadTable) {
	if !r.suppressAccess && !r.suppressRenewal {
		return
	}
	tracking := command.Group[yt.AccessTrackingOptions](cmd)
	tracking.SuppressAccessTracking = tracking.SuppressAccessTracking || r.suppressAccess
	tracking.SuppressExpirationTimeoutRenewal = tracking.SuppressExpirationTimeoutRenewal || r.suppressRenewal
	cmd.AccessTrackingOptions = &tracking
}
