package broker

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/xdg-go/scram"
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
	for name, hash := range map[string]scram.HashGeneratorFcn{"SCRAM-SHA-256": scram.SHA256, "SCRAM-SHA-512": scram.SHA512} {
		server, err := scramServer(hash, user, password)
		if err != nil {
			return nil, fmt.Errorf("prepare %s: %w", name, err)
		}
		a.mechanisms[name] = func() loginStep {
			conversation := server.NewConversation()
			return func(message []byte) ([]byte, bool, error) {
				reply, err := conversation.Step(string(message))
				return []byte(reply), conversation.Valid(), err
			}
		}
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

func scramServer(hash scram.HashGeneratorFcn, user, password string) (*scram.Server, error) {
	// Kafka hashes the password as it was typed, without SASLprep.
	client, err := hash.NewClientUnprepped(user, password, "")
	if err != nil {
		return nil, err
	}
	stored, err := client.GetStoredCredentialsWithError(scram.KeyFactors{Salt: rand.Text(), Iters: 4096})
	if err != nil {
		return nil, err
	}
	return hash.NewServer(func(name string) (scram.StoredCredentials, error) {
		if name != user {
			return scram.StoredCredentials{}, errWrongLogin
		}
		return stored, nil
	})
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
		// The cause may quote what the client sent, so it is neither returned nor logged.
		resp.ErrorCode, resp.ErrorMessage = refuse(kerr.SaslAuthenticationFailed, "Authentication failed: %v", errWrongLogin).wire()
		return resp, errWrongLogin
	}
	if resp.SASLAuthBytes = reply; done {
		c.login = nil
		c.loggedIn.Store(true)
	}
	return resp, nil
}
