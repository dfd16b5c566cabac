module github.com/miniyt/miniyt/interop

go 1.26.0

require github.com/miniyt/miniyt v0.0.0

require github.com/baidubce/bce-sdk-go v0.9.280 // indirect

replace github.com/miniyt/miniyt => ../
