package parquet

// DecodeThrift lets the tests that import datafile, which imports this package, edit a footer.
var DecodeThrift = decodeThrift
