module github.com/miniyt/miniyt/interop

go 1.26.0

require github.com/miniyt/miniyt v0.0.0

replace github.com/miniyt/miniyt => ../
