package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/proxy/httpwire"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const rootUser = "root"

// Tokens are looked up by hash, so the time that a look-up takes tells nothing about them.
type tokenHash [sha256.Size]byte

func hashTokens(tokens map[string]string) map[tokenHash]string {
	hashed := make(map[tokenHash]string, len(tokens))
	for token, user := range tokens {
		hashed[sha256.Sum256([]byte(token))] = user
	}
	return hashed
}

// authenticate returns the user that a request runs as. Its errors never quote the token.
func (s *Server) authenticate(r *http.Request) (string, error) {
	named := r.Header.Get(httpwire.UserName)
	if len(s.tokens) == 0 {
		return cmp.Or(named, client.UserOf(s.client)), nil
	}
	token := tokenOf(r)
	if token == "" {
		return "", refuse(http.StatusUnauthorized, yterrors.CodeInvalidCredentials, "Client is missing credentials")
	}
	user, err := s.userOfToken(r.Context(), sha256.Sum256([]byte(token)))
	if err != nil || named == "" || named == user {
		return user, err
	}
	return named, s.checkSuperuser(r.Context(), user)
}

func tokenOf(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "OAuth") && !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

func (s *Server) userOfToken(ctx context.Context, hash tokenHash) (string, error) {
	user, configured := s.tokens[hash]
	if !configured {
		issued := ypath.Path(fmt.Sprintf("//sys/cypress_tokens/%x/@user", hash[:]))
		if err := s.client.As(rootUser).GetNode(ctx, issued, &user, nil); err != nil && !errors.Is(err, yterrors.CodeResolveError) {
			return "", refuse(http.StatusBadRequest, yterrors.CodeGeneric, "The token could not be checked")
		}
	}
	if user == "" { // below this package, the empty name means root
		return "", refuse(http.StatusUnauthorized, yterrors.CodeInvalidCredentials, "Authentication failed: the token is not valid")
	}
	return user, nil
}

func (s *Server) checkSuperuser(ctx context.Context, user string) error {
	if user == rootUser {
		return nil
	}
	var subject struct {
		Groups []string `yson:"member_of_closure"`
		Banned bool     `yson:"banned"`
	}
	path := ypath.Path("//sys/users/" + ypath.Escape(user) + "/@")
	if err := s.client.As(rootUser).GetNode(ctx, path, &subject, nil); err != nil && !errors.Is(err, yterrors.CodeResolveError) {
		return err
	}
	if subject.Banned || !slices.Contains(subject.Groups, "superusers") {
		return refuse(http.StatusForbidden, yterrors.CodeAuthorizationError, "User %q may not impersonate others: only superusers may", user)
	}
	return nil
}
