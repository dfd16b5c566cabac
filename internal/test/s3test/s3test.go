// Package s3test is an S3 server for tests. It runs in the process, on loopback, and can fail chosen requests.
package s3test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/minio/minio-go/v7"
)

// The settings that a client needs, besides [Server.URL].
const (
	Bucket    = "lake"
	Region    = "us-east-1"
	AccessKey = "TESTACCESSKEY"
	SecretKey = "test-secret-key"
)

// The library pauses after a failed request even if it will not repeat it.
func init() { minio.DefaultRetryUnit = time.Microsecond }

// Server has one bucket, which starts empty. It checks the access key of a request, but not the signature.
type Server struct {
	URL string

	t       testing.TB
	backend *s3mem.Backend
	fake    http.Handler

	mu        sync.Mutex // guards the rest
	accessKey string
	intercept Interceptor
	count     int
}

// Interceptor answers a request, for which it may call serve. n counts from 1 since [Server.Intercept].
type Interceptor func(n int, w http.ResponseWriter, r *http.Request, serve http.Handler)

// Start returns a server that stops when the test ends.
func Start(t testing.TB) *Server {
	s := &Server{t: t, backend: s3mem.New(), accessKey: AccessKey}
	s.check(s.backend.CreateBucket(Bucket))
	s.fake = gofakes3.New(s.backend).Server()
	listener := httptest.NewServer(http.HandlerFunc(s.answer))
	t.Cleanup(listener.Close)
	s.URL = listener.URL
	return s
}

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Env returns the variables that point a program at the server, as "NAME=value".
func (s *Server) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + s.URL, "AWS_ENDPOINT_URL_S3=" + s.URL, "AWS_REGION=" + Region, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey, "AWS_SESSION_TOKEN=",
	}
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.count++
	n, intercept, key := s.count, s.intercept, s.accessKey
	s.mu.Unlock()
	switch {
	case !strings.Contains(r.Header.Get("Authorization"), "Credential="+key+"/"):
		Refuse(w, http.StatusForbidden, "InvalidAccessKeyId", r.Header.Get("Authorization"))
	case intercept != nil:
		intercept(n, w, r, s.fake)
	default:
		s.fake.ServeHTTP(w, r)
	}
}

// SetAccessKey changes the one key that the server accepts.
func (s *Server) SetAccessKey(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accessKey = key
}

// Intercept passes the later requests to fn, or serves them all if that is nil. It starts the count anew.
func (s *Server) Intercept(fn Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept, s.count = fn, 0
}

// Requests returns how many have come since [Server.Intercept].
func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.count
}

// Refuse answers with an error of S3.
func Refuse(w http.ResponseWriter, status int, code, message string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, message)
}

// Fail is an [Interceptor] that refuses a request for the moment.
func Fail(_ int, w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	Refuse(w, http.StatusServiceUnavailable, "SlowDown", "Reduce the rate of requests")
}

// Drop is an [Interceptor] that carries a request out, and loses the answer.
func Drop(_ int, _ http.ResponseWriter, r *http.Request, serve http.Handler) {
	serve.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// Only returns an [Interceptor] that passes one request to fault, and serves the others.
func Only(nth int, fault Interceptor) Interceptor {
	return func(n int, w http.ResponseWriter, r *http.Request, serve http.Handler) {
		if n == nth {
			fault(n, w, r, serve)
		} else {
			serve.ServeHTTP(w, r)
		}
	}
}

// CutAtWrite returns an [Interceptor] that drops the nth request that changes anything, and fails all
// the requests that follow. The objects then stay as if the client had been killed there.
func CutAtWrite(nth int) Interceptor {
	var mu sync.Mutex
	var writes int
	return func(n int, w http.ResponseWriter, r *http.Request, serve http.Handler) {
		mu.Lock()
		defer mu.Unlock()
		if writes == nth {
			Fail(n, w, r, serve)
			return
		}
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			writes++
		}
		if writes == nth {
			Drop(n, w, r, serve)
		}
		serve.ServeHTTP(w, r)
	}
}

// Keys returns those of the bucket that have a prefix, in order.
func (s *Server) Keys(prefix string) (keys []string) {
	s.t.Helper()
	list, err := s.backend.ListBucket(Bucket, &gofakes3.Prefix{HasPrefix: true, Prefix: prefix}, gofakes3.ListBucketPage{})
	s.check(err)
	for _, object := range list.Contents {
		keys = append(keys, object.Key)
	}
	return keys
}

// Put writes an object, as another program would.
func (s *Server) Put(key string, data []byte) {
	s.t.Helper()
	metadata := map[string]string{"Last-Modified": time.Now().UTC().Format(http.TimeFormat)}
	_, err := s.backend.PutObject(Bucket, key, metadata, bytes.NewReader(data), int64(len(data)), nil)
	s.check(err)
}

// Get reads an object.
func (s *Server) Get(key string) []byte {
	s.t.Helper()
	object, err := s.backend.GetObject(Bucket, key, nil)
	s.check(err)
	defer object.Contents.Close()
	data, err := io.ReadAll(object.Contents)
	s.check(err)
	return data
}

// Remove removes an object.
func (s *Server) Remove(key string) {
	s.t.Helper()
	_, err := s.backend.DeleteObject(Bucket, key)
	s.check(err)
}
