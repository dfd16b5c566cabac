package lake

import (
	"fmt"
	"log/slog"

	"github.com/miniyt/miniyt/catalog/lake/internal/s3"
	"github.com/miniyt/miniyt/catalog/lake/internal/space"
)

// S3Config says which server holds the folders whose addresses start with "s3://", "s3a://" or
// "bos://". Packages fmt and log/slog print it without its keys.
type S3Config struct {
	// Endpoint is such as "http://127.0.0.1:9000". If it is empty, the server is Amazon's.
	Endpoint string
	// Region is needed for Amazon's server. For another, the default is "us-east-1".
	Region string
	// AccessKey, SecretKey and SessionToken sign the requests of the tables that have no keys in their
	// authProperties. Without them such requests are unsigned, as for a public bucket.
	AccessKey, SecretKey, SessionToken string
	// MaxAttempts bounds the times that one request is sent. The default is 6.
	MaxAttempts int
}

// Format implements [fmt.Formatter].
func (c S3Config) Format(f fmt.State, _ rune) {
	fmt.Fprintf(f, "{region %q, the rest hidden}", c.Region)
}

// LogValue implements [slog.LogValuer].
func (c S3Config) LogValue() slog.Value { return slog.StringValue(fmt.Sprint(c)) }

// S3 sets up object storage, for a [Warehouse] or [Roots] in it. Without this option the settings are
// those of the environment: AWS_ENDPOINT_URL, AWS_REGION, AWS_ACCESS_KEY_ID and so on. With it, none
// of those is read.
func S3(c S3Config) Option {
	keys := s3.Keys{Access: c.AccessKey, Secret: c.SecretKey, SessionToken: c.SessionToken}
	return optionFunc(func(s *space.Config) {
		s.S3 = &s3.Config{Endpoint: c.Endpoint, Region: c.Region, Keys: keys, Attempts: c.MaxAttempts}
	})
}
