package broker

import (
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"errors"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// loginStep takes a client's next SASL message.
type loginStep func(message []byte) (reply []byte, done bool, err error)

// account is the one user. kfake's own SASL is not used: it writes the password to its
// directory, and lets any unknown user in with an empty one.
type account struct {
	// mechanisms start a login, by SASL's name for it.
	mechanisms map[string]func() loginStep
}

func newAccount(user, password string) (*account, error) {
	if user == "" && password == "" {
		return nil, nil
	}
	if user == "" || password == "" {
		return nil, errors.New("the Kafka port's credentials need both a user and a password")
	}
	a := &account{map[string]func() loginStep{"PLAIN": func() loginStep { return plainLogin(user, password) }}}
	for name, h := range map[string]func() hash.Hash{"SCRAM-SHA-256": sha256.New, "SCRAM-SHA-512": sha512.New} {
		server, err := newScramServer(h, user, password)
		if err != nil {
			return nil, fmt.Errorf("prepare %s: %w", name, err)
		}
		a.mechanisms[name] = server.start
	}
	return a, nil
}

var errWrongLogin = errors.New("wrong user or password")

func plainLogin(user, password string) loginStep {
	return func(message []byte) ([]byte, bool, error) {
		actAs, credentials, _ := strings.Cut(string(message), "\x00")
		// Hashes have one length, so the time taken tells nothing.
		got, want := sha256.Sum256([]byte(credentials)), sha256.Sum256([]byte(user+"\x00"+password))
		if subtle.ConstantTimeCompare(got[:], want[:]) != 1 || actAs != "" && actAs != user {
			return nil, false, errWrongLogin
		}
		return []byte{}, true, nil
	}
}

func (c *conn) saslHandshake(req *kmsg.SASLHandshakeRequest) (kmsg.Response, error) {
	resp := req.ResponseKind().(*kmsg.SASLHandshakeResponse)
	if c.loggedIn.Load() {
		resp.ErrorCode = kerr.IllegalSaslState.Code
		return resp, errors.New("the client asks to log in, but needs no login here: set its security.protocol to PLAINTEXT or SSL")
	}
	resp.SupportedMechanisms = slices.Sorted(maps.Keys(c.account.mechanisms))
	start, ok := c.account.mechanisms[req.Mechanism]
	if !ok {
		resp.ErrorCode = kerr.UnsupportedSaslMechanism.Code
		return resp, fmt.Errorf("the client asks for SASL mechanism %.40q: use one of %v", req.Mechanism, resp.SupportedMechanisms)
	}
	c.login = start()
	return resp, nil
}

func (c *conn) saslAuthenticate(req *kmsg.SASLAuthenticateRequest) (kmsg.Response, error) {
	resp := req.ResponseKind().(*kmsg.SASLAuthenticateResponse)
	if c.login == nil {
		resp.ErrorCode = kerr.IllegalSaslState.Code
		return resp, errors.New("the client sent credentials without a SASL handshake")
	}
	reply, done, err := c.login(req.SASLAuthBytes)
	if err != nil {
		resp.ErrorCode, resp.ErrorMessage = refuse(kerr.SaslAuthenticationFailed, "Authentication failed: %v", err).wire()
		return resp, err
	}
	if resp.SASLAuthBytes = reply; done {
		c.login = nil
		c.loggedIn.Store(true)
	}
	return resp, nil
}
