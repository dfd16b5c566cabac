package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/fake"
	"github.com/miniyt/miniyt/internal/fake/fixture"
	"github.com/miniyt/miniyt/server"
)

func seed(ctx context.Context, c miniyt.Client, dir string) error {
	if _, err := os.ReadDir(dir); err != nil {
		return fmt.Errorf("--seed: %w", err)
	}
	if err := fixture.LoadFS(ctx, c, os.DirFS(dir)); err != nil {
		return fmt.Errorf("--seed: %w", err)
	}
	return nil
}

// mountTesting adds the routes under /testing/. They can wipe and read everything, so they are root's.
func mountTesting(srv *server.Server, c miniyt.Client) (io.Closer, error) {
	service, err := fake.NewService(client.DriverOf(c).(*engine.Engine))
	if err != nil {
		return nil, err
	}
	srv.Handle("/testing/", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user := client.UserOf(server.ClientOf(r)); user != "" && user != "root" {
			http.Error(w, "Only root may use the testing routes", http.StatusForbidden)
			return
		}
		service.ServeHTTP(w, r)
	}))
	return service, nil
}
