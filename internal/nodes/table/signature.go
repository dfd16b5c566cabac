package table

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yson"
)

// signingKeys has a key for each purpose, made on first use, so that a cookie never passes for a session.
var signingKeys = store.NewCollection[purpose, string]("table.signing_keys", cmp.Compare[purpose])

// purpose is what a signed value is good for.
type purpose string

const (
	forSession purpose = "session"
	forCookie  purpose = "cookie"
	forResult  purpose = "result"
)

const signatureHeader = `{"version"="0.1";"issuer"="miniyt";}`

// claim is the payload of a signed value. The Python client reads main_transaction_id from it.
type claim struct {
	Transaction guid.GUID `yson:"main_transaction_id"`
	Cookie      guid.GUID `yson:"cookie_id,omitzero"`
	Fragment    guid.GUID `yson:"chunk_list_id,omitzero"`
}

func signature(key, payload string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(payload))
	return hex.EncodeToString(mac.Sum(nil))
}

// sign gives only text, so that the value crosses any format unchanged.
func (p purpose) sign(w *store.Txn, c claim) yt.Signed {
	key, found := signingKeys.Get(w, p)
	if !found {
		key = rand.Text()
		signingKeys.Put(w, p, key)
	}
	payload, _ := yson.Marshal(c) // ids always encode
	return yt.Signed{Header: signatureHeader, Payload: string(payload), Signature: signature(key, string(payload))}
}

// verify parses no payload that sign has not made.
func (p purpose) verify(r store.Reader, given yt.Signed) (c claim, err error) {
	key, found := signingKeys.Get(r, p)
	genuine := hmac.Equal([]byte(given.Signature), []byte(signature(key, given.Payload)))
	if !found || !genuine || given.Header != signatureHeader {
		return c, errs.Generic("Signature validation failed: this is not a %s of a distributed write", p)
	}
	err = yson.Unmarshal([]byte(given.Payload), &c)
	return c, err
}
