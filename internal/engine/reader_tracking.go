package engine

import (
	"cmp"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/yt"
)

// takeReaderTracking makes the flags in table_reader that suppress tracking those of the command.
func takeReaderTracking(cmd *command.ReadTable) error {
	if cmd.TableReader == nil {
		return nil
	}
	var settings command.Params
	var access, renewal bool
	err := rowcodec.Convert(cmd.TableReader, &settings)
	if err == nil {
		err = cmp.Or(settings.Get("suppress_access_tracking", &access), settings.Get("suppress_expiration_timeout_renewal", &renewal))
	}
	if err != nil {
		return errs.BadParameter("table_reader", err)
	}
	tracking := command.Group[yt.AccessTrackingOptions](cmd)
	tracking.SuppressAccessTracking = tracking.SuppressAccessTracking || access
	tracking.SuppressExpirationTimeoutRenewal = tracking.SuppressExpirationTimeoutRenewal || renewal
	cmd.AccessTrackingOptions = &tracking
	return nil
}
