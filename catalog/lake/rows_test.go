package lake_test

import (
	"database/sql"
	"slices"
	"testing"
	"time"

	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func TestAppendKeepsValuesWholeOrRefusesThem(t *testing.T) {
	type order struct {
		Paid  bool           `yson:"paid,omitempty"`
		Note  string         `yson:"note,omitempty"`
		Price string         `yson:"price,omitempty"`
		Buyer sql.NullString `yson:"buyer"`
		At    sql.NullTime   `yson:"at"`
	}
	ctx, c := t.Context(), suite.Open(t, lake.Enable())
	create(t, c, define("t", "PARQUET", "paid BOOLEAN", "note STRING", "price DECIMAL", "buyer STRING", "at TIMESTAMP"))
	want := []order{{}, {true, "a", "1.50", sql.NullString{Valid: true}, sql.NullTime{Time: time.Unix(1, 0).UTC(), Valid: true}}}
	_, err := lake.Append(ctx, c, "t", slices.Values(want))
	check(t, err)

	type lossy struct {
		Price struct{ cents int64 } `yson:"price"`
	}
	_, err = lake.Append(ctx, c, "t", slices.Values([]lossy{{}}))
	suite.WantCode(t, err, yterrors.CodeInvalidSchemaValue)

	var got []order
	for o, err := range lake.Scan[order](ctx, c, "t", nil) {
		check(t, err)
		got = append(got, o)
	}
	if !slices.Equal(got, want) {
		t.Errorf("rows = %+v, want %+v", got, want)
	}
	wantQuery(t, c, "SELECT count(*) FROM t WHERE NOT paid AND note = '' AND price IS NULL AND buyer IS NULL", "[1]")
}
