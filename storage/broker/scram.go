package broker

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"hash"
	"strings"
)

const scramIterations = 4096

// scramServer is the server's side of RFC 5802, as Kafka speaks it. The libraries insist on the
// exact nonce, which librdkafka before 2.6.1, and so most builds of kcat, send with a prefix.
type scramServer struct {
	hash                 func() hash.Hash
	user                 string // escaped as in a message
	salt                 []byte
	clientKey, serverKey []byte
}

// newScramServer hashes the password as it was typed: Kafka applies no SASLprep.
func newScramServer(h func() hash.Hash, user, password string) (*scramServer, error) {
	s := &scramServer{hash: h, user: strings.NewReplacer("=", "=3D", ",", "=2C").Replace(user), salt: []byte(rand.Text())}
	salted, err := pbkdf2.Key(h, password, s.salt, scramIterations, h().Size())
	s.clientKey, s.serverKey = s.sign(salted, "Client Key"), s.sign(salted, "Server Key")
	return s, err
}

func (s *scramServer) sign(key []byte, text string) []byte {
	mac := hmac.New(s.hash, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// start returns a login, which takes two messages.
func (s *scramServer) start() loginStep {
	var exchanged, nonce string
	var knownUser bool
	return func(message []byte) ([]byte, bool, error) {
		if nonce != "" {
			reply, ok := s.finish(exchanged, nonce, string(message))
			if !ok || !knownUser {
				return nil, false, errWrongLogin
			}
			return reply, true, nil
		}
		// Channel binding, whom to act as, the user, a nonce, and perhaps extensions.
		fields := strings.Split(string(message), ",")
		if len(fields) < 4 || !strings.HasPrefix(fields[3], "r=") {
			return nil, false, errWrongLogin
		}
		// An unknown user fails only at the end, which does not tell who is known.
		knownUser = fields[2] == "n="+s.user && (fields[1] == "" || fields[1] == "a="+s.user)
		nonce = strings.TrimPrefix(fields[3], "r=") + rand.Text()
		challenge := fmt.Sprintf("r=%s,s=%s,i=%d", nonce, base64.StdEncoding.EncodeToString(s.salt), scramIterations)
		exchanged = strings.Join(fields[2:], ",") + "," + challenge
		return []byte(challenge), false, nil
	}
}

// finish checks the client's proof, which covers all that was exchanged, and returns the server's.
func (s *scramServer) finish(exchanged, nonce, final string) ([]byte, bool) {
	unproven, proof, _ := strings.Cut(final, ",p=")
	exchanged += "," + unproven
	storedKey := s.hash()
	storedKey.Write(s.clientKey)
	want := s.sign(storedKey.Sum(nil), exchanged)
	subtle.XORBytes(want, want, s.clientKey)

	fields := strings.Split(unproven, ",")
	ok := len(fields) >= 2 && strings.HasSuffix(fields[1], nonce) && hmac.Equal([]byte(proof), base64.StdEncoding.AppendEncode(nil, want))
	return base64.StdEncoding.AppendEncode([]byte("v="), s.sign(s.serverKey, exchanged)), ok
}
