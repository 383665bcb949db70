package connection_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"
)

const storePassword = "store-secret"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type identity struct {
	*x509.Certificate
	key *ecdsa.PrivateKey
}

// issue makes a certificate for 127.0.0.1, or with no issuer, an authority.
func issue(name string, issuer *identity) *identity {
	id := &identity{key: must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), Certificate: &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: issuer == nil, BasicConstraintsValid: true,
	}}
	if issuer == nil {
		issuer = id
	}
	id.Certificate = must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, id.Certificate, issuer.Certificate, id.key.Public(), issuer.key))))
	return id
}

func (id *identity) certPEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: id.Raw})
}

func (id *identity) keyPEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(id.key))})
}

// pki is a folder with one authority's stores in every format.
type pki struct {
	dir                       string
	authority, server, client *identity
}

func newPKI(t *testing.T) pki {
	authority := issue("authority", nil)
	p := pki{filepath.ToSlash(t.TempDir()), authority, issue("server", authority), issue("client", authority)}
	jks := func(fill func(keystore.KeyStore) error) []byte {
		var data bytes.Buffer
		store := keystore.New()
		must(0, fill(store))
		must(0, store.Store(&data, []byte(storePassword)))
		return data.Bytes()
	}
	for name, data := range map[string][]byte{
		"ca.pem": authority.certPEM(), "ca.der": authority.Raw, "other-ca.pem": issue("other", nil).certPEM(),
		"server.pem": append(p.server.keyPEM(), p.server.certPEM()...),
		"client.crt": p.client.certPEM(), "client.key": p.client.keyPEM(),
		"client.pem": bytes.Join([][]byte{authority.certPEM(), p.client.keyPEM(), p.client.certPEM()}, nil),
		"locked.key": pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: must(pkcs8.MarshalPrivateKey(p.client.key, []byte("key-secret"), nil))}),
		"trust.p12":  must(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{authority.Certificate}, storePassword)),
		"client.p12": must(pkcs12.Modern.Encode(p.client.key, p.client.Certificate, []*x509.Certificate{authority.Certificate}, storePassword)),
		"trust.jks": jks(func(s keystore.KeyStore) error {
			return s.SetTrustedCertificateEntry("ca", keystore.TrustedCertificateEntry{Certificate: keystore.Certificate{Type: "X509", Content: authority.Raw}})
		}),
		"client.jks": jks(func(s keystore.KeyStore) error {
			return s.SetPrivateKeyEntry("client", keystore.PrivateKeyEntry{
				PrivateKey: must(x509.MarshalPKCS8PrivateKey(p.client.key)), CertificateChain: []keystore.Certificate{{Type: "X509", Content: p.client.Raw}},
			}, []byte("key-secret"))
		}),
	} {
		must(0, os.WriteFile(filepath.Join(p.dir, name), data, 0o600))
	}
	return p
}
