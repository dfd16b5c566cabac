package rowcodec

import "github.com/miniyt/miniyt/yt/yson"

// Convert stores in what target points to the value that it would get by way of YSON. It serves
// parameters and attributes that are typed as any, and so differ in process and over HTTP.
func Convert(value, target any) error {
	data, err := yson.MarshalFormat(value, yson.FormatBinary)
	if err != nil {
		return err
	}
	return yson.Unmarshal(data, target)
}
