package broker

import (
	"crypto/tls"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

func (w wire) login(user, password string) string {
	call[*kmsg.SASLHandshakeResponse](w, &kmsg.SASLHandshakeRequest{Mechanism: "PLAIN"}, 1)
	return codeName(call[*kmsg.SASLAuthenticateResponse](w, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte("\x00" + user + "\x00" + password)}, 1).ErrorCode)
}

func TestLogin(t *testing.T) {
	const user, password = "ann,=", "sécret word"
	r := start(t, Config{User: user, Password: password, Dir: openDir(t, t.TempDir())})
	mechanisms := func(user, password string) []sasl.Mechanism {
		auth := scram.Auth{User: user, Pass: password}
		return []sasl.Mechanism{plain.Auth{User: user, Pass: password}.AsMechanism(), auth.AsSha256Mechanism(), auth.AsSha512Mechanism()}
	}
	for _, mechanism := range mechanisms(user, password) {
		connect(t, r.addr, kgo.SASL(mechanism)).create(mechanism.Name(), 1)
	}
	for _, mechanism := range append(mechanisms(user, password+"!"), mechanisms("bob", password)...) {
		if err := r.newClient(kgo.SASL(mechanism)).Ping(t.Context()); !errors.Is(err, kerr.SaslAuthenticationFailed) {
			t.Errorf("%s with wrong credentials: %v", mechanism.Name(), err)
		}
	}
	equal(t, "unknown user, no password", dial(t, r.addr).login("nobody", ""), "SASL_AUTHENTICATION_FAILED")

	// No request is served before the login has ended, not even halfway through.
	w := dial(t, r.addr)
	handshake := call[*kmsg.SASLHandshakeResponse](w, &kmsg.SASLHandshakeRequest{Mechanism: "SCRAM-SHA-256"}, 1)
	equal(t, "mechanisms", strings.Join(handshake.SupportedMechanisms, " "), "PLAIN SCRAM-SHA-256 SCRAM-SHA-512")
	call[*kmsg.SASLAuthenticateResponse](w, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte("n,,n=ann=2C=3D,r=nonce")}, 1)
	w.Write(frameOf(kmsg.NewPtrMetadataRequest(), 12))
	equal(t, "reply before login", w.rest(), "")

	connect(t, r.addr, r.ClientOptions()...).put("PLAIN", "a")
	must(t, r.Close())
	contains(t, r.logged, "wrong user or password", "needs a user and password")
	stored := r.logged.String()
	must(t, filepath.WalkDir(r.cfg.Dir.Path(), func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		stored += string(data)
		return err
	}))
	equal(t, "password in the log or the directory", strings.Contains(stored, "cret word"), false)

	_, err := Start(Config{User: "ann"})
	contains(t, err, "both a user and a password")
}

func TestTLS(t *testing.T) {
	certificates := httptest.NewTLSServer(nil)
	certificates.Close()
	trusting := certificates.Client().Transport.(*http.Transport).TLSClientConfig
	r := start(t, Config{TLS: &tls.Config{Certificates: certificates.TLS.Certificates}, User: "u", Password: "p"},
		kgo.DialTLSConfig(trusting), kgo.SASL(plain.Auth{User: "u", Pass: "p"}.AsMechanism()))
	r.create("t", 1)
	r.put("t", "a")
	r.expect("t", "0:a")

	w := dial(t, r.addr)
	w.Write(frameOf(kmsg.NewPtrApiVersionsRequest(), 0))
	w.rest()
	contains(t, r.logged, "this port needs TLS")
}
