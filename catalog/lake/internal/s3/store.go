// Package s3 is the lake's storage in a server that speaks Amazon's S3 protocol.
//
// It relies on three things, which S3 and its usual stand-ins give: an object appears whole or not at
// all, a listing shows every write that has been answered, and a PUT with "If-None-Match: *" fails if
// the key is taken. It tests the last before it commits by it.
//
// Every request goes to the one endpoint of the [Config], and no redirect is followed.
package s3

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const (
	// parallelism bounds the requests that one call has under way, and maxConnections those of a store.
	parallelism    = 8
	maxConnections = 64

	connectTimeout = 5 * time.Second
	answerTimeout  = 30 * time.Second
	// attemptTimeout ends a request whose body has stalled. None moves more than a part of a file.
	attemptTimeout = 5 * time.Minute
)

// Store is one server. It is safe for concurrent use, and an instance shares it with its forks.
type Store struct {
	config    Config
	endpoint  *url.URL
	transport *http.Transport
	cache     *cache

	partSize   int64
	firstPause time.Duration

	locks       [64]sync.RWMutex // of folders; nobody takes two
	liveStages  sync.Map         // the ids of the appends under way
	conditional sync.Map         // the buckets that have been seen to honour If-None-Match
}

// New returns a store that keeps about memory bytes of the files that are being read. It sends no request.
func New(config Config, memory int64) (*Store, error) {
	endpoint, err := config.endpoint()
	if err != nil {
		return nil, err
	}
	// With no region, the library would ask the server.
	config.Region = cmp.Or(config.Region, s3utils.GetRegionFromURL(*endpoint), "us-east-1")
	config.Attempts = cmp.Or(config.Attempts, DefaultAttempts)
	s := &Store{config: config, endpoint: endpoint, cache: newCache(memory), partSize: 16 << 20, firstPause: 100 * time.Millisecond}
	s.transport = &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout:   2 * connectTimeout,
		ResponseHeaderTimeout: answerTimeout,
		IdleConnTimeout:       15 * time.Second,
		MaxConnsPerHost:       maxConnections,
		MaxIdleConnsPerHost:   maxConnections,
		DisableCompression:    true, // ranges count stored bytes
	}
	_, err = s.client(context.Background(), Keys{})
	return s, err
}

// Close drops the connections that are not in use. A fork may go on using the store.
func (s *Store) Close() { s.transport.CloseIdleConnections() }

// client returns a client for one attempt. The library's own retries are off: they would hide a lost
// answer from a conditional write, and do not cover a body that breaks off.
func (s *Store) client(ctx context.Context, keys Keys) (*minio.Core, error) {
	return minio.NewCore(s.endpoint.Host, &minio.Options{
		Creds:      credentials.NewStaticV4(keys.Access, keys.Secret, keys.SessionToken),
		Secure:     s.endpoint.Scheme == "https",
		Region:     s.config.Region,
		Transport:  boundTransport{ctx, s.transport},
		MaxRetries: 1,
	})
}

// boundTransport gives a context to every request, since the library's call for one page of a listing takes none.
type boundTransport struct {
	ctx  context.Context
	next http.RoundTripper
}

func (t boundTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	return t.next.RoundTrip(r.WithContext(t.ctx))
}
