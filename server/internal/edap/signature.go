package edap

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ErrAccessDenied answers a request that has no valid credentials of any kind.
var ErrAccessDenied = &Refusal{http.StatusForbidden, "AccessDenied", "Access Denied."}

var (
	errBadHeader = &Refusal{http.StatusBadRequest, "InvalidHTTPAuthHeader", "The Authorization header is not of the form bce-auth-v1/key/time/seconds/headers/signature."}
	errBadKey    = &Refusal{http.StatusForbidden, "InvalidAccessKeyId", "The access key id is not known."}
	errExpired   = &Refusal{http.StatusBadRequest, "RequestExpired", "The signature has expired."}
	errMismatch  = &Refusal{http.StatusBadRequest, "SignatureDoesNotMatch", "The signature does not match the request."}
)

// Verify checks the bce-auth-v1 signature of r at the time now, and returns its access key id.
// secretOf gives the secret key of an id, or "" for an unknown one.
func Verify(r *http.Request, now time.Time, secretOf func(id string) string) (id string, err error) {
	header := r.Header.Get("Authorization")
	if header == "" {
		return "", ErrAccessDenied
	}
	parts := strings.Split(header, "/")
	if len(parts) != 6 || parts[0] != "bce-auth-v1" {
		return "", errBadHeader
	}
	signedAt, timeErr := time.Parse(time.RFC3339, parts[2])
	seconds, secondsErr := strconv.ParseInt(parts[3], 10, 32)
	secret := secretOf(parts[1])
	switch {
	case timeErr != nil || secondsErr != nil:
		return "", errBadHeader
	case secret == "":
		return "", errBadKey
	case now.After(signedAt.Add(time.Duration(seconds) * time.Second)):
		return "", errExpired
	}
	key := sign(secret, strings.Join(parts[:4], "/"))
	if !hmac.Equal([]byte(sign(key, canonicalRequest(r, parts[4]))), []byte(parts[5])) {
		return "", errMismatch
	}
	return parts[1], nil
}

func sign(key, text string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

func canonicalRequest(r *http.Request, signedHeaders string) string {
	var query, headers []string
	for name, values := range r.URL.Query() {
		for _, value := range values {
			if !strings.EqualFold(name, "authorization") {
				query = append(query, escape(name)+"="+escape(value))
			}
		}
	}
	for _, name := range headersToSign(r, signedHeaders) {
		value := r.Header.Get(name)
		if name == "host" {
			value = r.Host
		}
		value = strings.TrimSpace(value)
		if value != "" {
			headers = append(headers, escape(name)+":"+escape(value))
		}
	}
	slices.Sort(query)
	slices.Sort(headers)
	path := strings.ReplaceAll(escape(r.URL.Path), "%2F", "/")
	return strings.Join([]string{r.Method, path, strings.Join(query, "&"), strings.Join(headers, "\n")}, "\n")
}

// headersToSign returns the listed headers, or BCE's default set for an empty list.
func headersToSign(r *http.Request, listed string) []string {
	if listed != "" {
		return strings.Split(strings.ToLower(listed), ";")
	}
	names := []string{"host", "content-length", "content-type", "content-md5"}
	for name := range r.Header {
		name = strings.ToLower(name)
		if strings.HasPrefix(name, "x-bce-") {
			names = append(names, name)
		}
	}
	return names
}

func escape(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }
