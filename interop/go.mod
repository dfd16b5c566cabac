module github.com/miniyt/miniyt/interop

go 1.26.0

require (
	github.com/jmoiron/sqlx v1.4.0
	github.com/miniyt/miniyt v0.0.0
)

require (
	github.com/google/uuid v1.6.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)

require (
	github.com/andybalholm/brotli v1.3.0 // indirect
	github.com/baidubce/bce-sdk-go v0.9.280
	github.com/dgryski/go-farm v0.0.0-20240924180020-3414d57e47da // indirect
	github.com/klauspost/compress v1.20.5 // indirect
	github.com/pierrec/lz4/v4 v4.1.34 // indirect
	github.com/tidwall/btree v1.8.2 // indirect
	golang.org/x/sys v0.51.0 // indirect
)

replace github.com/miniyt/miniyt => ../
