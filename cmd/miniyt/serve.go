package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/base/budget"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/server"
	"github.com/miniyt/miniyt/server/rpc"
	"github.com/miniyt/miniyt/transfer"
)

func init() { subcommands = append(subcommands, newServeCommand) }

type serveFlags struct {
	listen, data   string
	rpcListen      string
	shellJobs      bool
	memoryBudget   byteSize
	dataCap        byteSize
	keepAnswers    time.Duration
	keepOperations int
	testing        bool
	seed           string
	fileRoots      []string
	lake           lakeFlags

	tokens, accessKeys string
	tlsCert, tlsKey    string
	origins, hosts     []string
	maxRequests        int
	maxBody, maxUpload byteSize
	shutdownTimeout    time.Duration
	logLevel           slog.Level
}

func newServeCommand() *cobra.Command {
	f := &serveFlags{memoryBudget: budget.Default, maxBody: server.DefaultMaxBodySize, maxUpload: server.DefaultMaxUploadSize}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve an instance over the HTTP protocol of YTsaurus",
		Long: "Serve an instance over the HTTP protocol of YTsaurus, until interrupted.\n" +
			"The first line of the standard output is its URL, printed once it accepts requests.\n" +
			"With --rpc-listen, the second line is rpc://HOST:PORT.",
		Example: `  miniyt serve --data db
  miniyt serve --listen 127.0.0.1:0 --testing --seed testdata/cypress`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			f.respectContainer(cmd.Flags())
			return f.serve(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8000", "`address` to serve on; port 0 picks a free one; any but loopback needs --tokens")
	flags.StringVar(&f.rpcListen, "rpc-listen", "", "also serve the RPC protocol on this `address`, under the same rules")
	flags.StringVar(&f.data, "data", "", "keep the data in this `directory` instead of in memory")
	flags.BoolVar(&f.shellJobs, "shell-jobs", false, "let operations run shell commands, as the user of this process")
	flags.Var(&f.memoryBudget, "memory-budget", "bound on caches and on the working memory of writers, queries and operations; at most a third of a container's limit unless it is given")
	flags.Var(&f.dataCap, "data-cap", "bound on the data that is kept in memory without --data; a third of a container's limit unless it is given")
	flags.DurationVar(&f.keepAnswers, "keep-answers", engine.DefaultAnswerLifetime, "how long a retry with a mutation id gets the first answer; keep it well above the time that clients retry for")
	flags.IntVar(&f.keepOperations, "keep-operations", engine.DefaultKeptOperations, "how many finished operations are kept")
	f.lake.declare(cmd)
	flags.StringVar(&f.seed, "seed", "", "load this `directory`, in the layout of a local Cypress directory, before serving")
	flags.StringArrayVar(&f.fileRoots, "file-root", nil, "`directory` whose files every user may read in queries, as in FROM 'people.csv'; may be repeated")
	flags.BoolVar(&f.testing, "testing", false, "offer reset, faults and time under /testing/")
	flags.StringVar(&f.tokens, "tokens", "", "`file` of \"USER TOKEN\" lines; with it, every request needs a token")
	flags.StringVar(&f.accessKeys, "access-keys", "", "`file` of \"USER KEY_ID SECRET\" lines; with it, the catalog's REST routes need a signature or a token")
	flags.StringVar(&f.tlsCert, "tls-cert", "", "serve HTTPS, and RPC over TLS, with the certificate chain in this PEM `file`")
	flags.StringVar(&f.tlsKey, "tls-key", "", "PEM `file` with the key of --tls-cert")
	flags.StringSliceVar(&f.origins, "allow-origin", nil, "web `origin` whose pages may call the server; may be repeated")
	flags.StringSliceVar(&f.hosts, "allow-host", nil, "host `name` by which loopback is reached, as behind a reverse proxy; may be repeated")
	flags.IntVar(&f.maxRequests, "max-requests", server.DefaultMaxRequests, "bound on requests under way")
	flags.Var(&f.maxBody, "max-body-size", "bound on parameters, a value, or the rows of one dynamic table write")
	flags.Var(&f.maxUpload, "max-upload-size", "bound on one write to a file, a static table or a lake table")
	flags.DurationVar(&f.shutdownTimeout, "shutdown-timeout", 10*time.Second, "how long requests may go on after an interrupt")
	flags.TextVar(&f.logLevel, "log-level", slog.LevelInfo, "`level` of the log on standard error: debug (every command), info, warn or error")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	// Neither may touch stored data: a seed replaces nodes, and what a test writes goes to a fork.
	cmd.MarkFlagsMutuallyExclusive("data", "seed")
	cmd.MarkFlagsMutuallyExclusive("data", "testing")
	return cmd
}

func (f *serveFlags) serve(ctx context.Context, stdout, stderr io.Writer) (err error) {
	log := slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: f.logLevel}))
	config, err := f.serverConfig(log)
	if err != nil {
		return err
	}
	// The lake itself keeps its tables out of the data directory and its queries out of the warehouse.
	if err := cmp.Or(
		keepOutside("--file-root", f.fileRoots, f.data, f.lake.warehouse, f.tokens, f.accessKeys, f.tlsKey),
		keepOutside("--file-root", f.fileRoots, f.lake.roots...),
		keepOutside("--file-root", f.fileRoots, f.temporaryWarehouses()),
		keepOutside("--lake-root", f.lake.roots, f.tokens, f.accessKeys, f.tlsKey),
	); err != nil {
		return err
	}
	c, err := miniyt.Open(append(f.openOptions(), miniyt.Logger(log))...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	if f.seed != "" {
		if err := seed(ctx, c, f.seed); err != nil {
			return err
		}
	}
	srv := server.New(c, config)
	if f.testing {
		service, err := mountTesting(srv, c)
		if err != nil {
			return err
		}
		defer service.Close()
	}
	return f.listenUntilDone(ctx, srv, stdout, log)
}

// temporaryWarehouses stands for the warehouses of an instance in memory and of forks, if there can be any.
func (f *serveFlags) temporaryWarehouses() string {
	if f.testing || f.data == "" && f.lake.warehouse == "" {
		return filepath.Join(os.TempDir(), warehouse.TempPrefix+"*")
	}
	return ""
}

func (f *serveFlags) listenUntilDone(ctx context.Context, srv *server.Server, stdout io.Writer, log *slog.Logger) error {
	// The proxy starts first, so that no client can discover an empty list.
	var proxy *rpc.Listener
	if f.rpcListen != "" {
		var err error
		if proxy, err = rpc.Listen(srv, f.rpcListen); err != nil {
			return fmt.Errorf("--rpc-listen: %w", err)
		}
		defer proxy.Close()
	}
	listener, err := srv.Listen(f.listen)
	if err != nil {
		return err
	}
	addresses := listener.URL() + "\n"
	if proxy != nil {
		addresses += "rpc://" + proxy.Addr() + "\n"
	}
	// One write, since a reader may close the pipe after the first line.
	fmt.Fprint(stdout, addresses)
	<-ctx.Done()

	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), f.shutdownTimeout)
	defer cancel()
	var stopping errgroup.Group
	stopping.Go(func() error { return listener.Shutdown(grace) })
	if proxy != nil {
		stopping.Go(func() error { return proxy.Shutdown(grace) })
	}
	err = stopping.Wait()
	if errors.Is(err, context.DeadlineExceeded) {
		log.Warn("cut off the requests still under way", "after", f.shutdownTimeout)
		return nil
	}
	return err
}

func (f *serveFlags) openOptions() []miniyt.Option {
	options := []miniyt.Option{
		miniyt.MemoryBudget(int64(f.memoryBudget)), miniyt.KeepAnswers(f.keepAnswers), miniyt.KeepOperations(f.keepOperations), f.lake.option(),
	}
	if f.data != "" {
		options = append(options, miniyt.Dir(f.data))
	}
	if f.dataCap != 0 {
		options = append(options, miniyt.DataCap(int64(f.dataCap)))
	}
	if len(f.fileRoots) > 0 {
		options = append(options, transfer.QueryFiles(nil, f.fileRoots...))
	}
	if f.shellJobs {
		options = append(options, miniyt.ShellJobs())
	}
	return options
}

func (f *serveFlags) serverConfig(log *slog.Logger) (config server.Config, err error) {
	config = server.Config{
		Origins:       f.origins,
		Hosts:         f.hosts,
		Logger:        log,
		MaxRequests:   f.maxRequests,
		MaxBodySize:   int64(f.maxBody),
		MaxUploadSize: int64(f.maxUpload),
	}
	if f.maxRequests <= 0 {
		return config, errors.New("--max-requests must be positive")
	}
	if f.tokens != "" {
		if config.Tokens, err = readTokens(f.tokens); err != nil {
			return config, fmt.Errorf("--tokens: %w", err)
		}
	}
	if f.accessKeys != "" {
		if config.AccessKeys, err = readAccessKeys(f.accessKeys); err != nil {
			return config, fmt.Errorf("--access-keys: %w", err)
		}
	}
	if f.tlsCert != "" || f.tlsKey != "" {
		certificate, err := tls.LoadX509KeyPair(f.tlsCert, f.tlsKey)
		if err != nil {
			return config, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		config.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	return config, nil
}
