module github.com/miniyt/miniyt/api

go 1.26.0

require github.com/miniyt/miniyt v0.0.0

require (
	github.com/dgryski/go-farm v0.0.0-20240924180020-3414d57e47da // indirect
	github.com/klauspost/compress v1.20.5 // indirect
	golang.org/x/sys v0.51.0 // indirect
)

replace github.com/miniyt/miniyt => ../
