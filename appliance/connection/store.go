package connection

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"
)

// store is what a PEM, JKS or PKCS12 file holds.
type store struct {
	certificates []*x509.Certificate
	key          crypto.PrivateKey // the first, if there is any
}

// decodeStore goes by the content, since Java too opens a PKCS12 file whose type is given as JKS.
func decodeStore(data []byte, password, keyPassword string) (*store, error) {
	switch {
	case bytes.HasPrefix(data, []byte{0xFE, 0xED, 0xFE, 0xED}):
		return decodeJKS(data, password, keyPassword)
	case bytes.Contains(data, []byte("-----BEGIN ")):
		return decodePEM(string(data), keyPassword)
	}
	if certificates, err := x509.ParseCertificates(data); err == nil {
		return &store{certificates: certificates}, nil
	}
	return decodePKCS12(data, password)
}

// decodePEM does without encoding/pem, which needs the line breaks that a properties file removes.
func decodePEM(text, password string) (*store, error) {
	s := &store{}
	for _, block := range regexp.MustCompile(`(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END`).FindAllStringSubmatch(text, -1) {
		kind, body := block[1], block[2]
		if strings.Contains(body, "Proc-Type:") {
			return nil, errors.New("the key has OpenSSL's old encryption: convert it with openssl pkcs8 -topk8")
		}
		der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(body), ""))
		if err == nil {
			err = s.addPEM(kind, der, password)
		}
		if err != nil {
			return nil, fmt.Errorf("its %s: %w", kind, err)
		}
	}
	return s, nil
}

func (s *store) addPEM(kind string, der []byte, password string) (err error) {
	switch kind {
	case "CERTIFICATE":
		return s.addCertificate(der)
	case "PRIVATE KEY":
		s.key, err = x509.ParsePKCS8PrivateKey(der)
	case "RSA PRIVATE KEY":
		s.key, err = x509.ParsePKCS1PrivateKey(der)
	case "EC PRIVATE KEY":
		s.key, err = x509.ParseECPrivateKey(der)
	case "ENCRYPTED PRIVATE KEY":
		if password == "" {
			return errors.New("it needs ssl.key.password")
		}
		if s.key, err = pkcs8.ParsePKCS8PrivateKey(der, []byte(password)); err != nil {
			err = fmt.Errorf("%w; check ssl.key.password", err)
		}
	}
	return err
}

func (s *store) addCertificate(der []byte) error {
	certificate, err := x509.ParseCertificate(der)
	s.certificates = append(s.certificates, certificate)
	return err
}

// decodeJKS reads certificates without a password, as Java does. With no keyPassword, it leaves keys alone.
func decodeJKS(data []byte, password, keyPassword string) (*store, error) {
	jks := keystore.New(keystore.WithOrderedAliases())
	if err := jks.Load(bytes.NewReader(data), []byte(password)); err != nil && (password != "" || len(jks.Aliases()) == 0) {
		return nil, fmt.Errorf("its password is wrong, or it is damaged: %w", err)
	}
	s := &store{}
	var trusted []keystore.Certificate
	for _, alias := range jks.Aliases() {
		if entry, err := jks.GetTrustedCertificateEntry(alias); err == nil {
			trusted = append(trusted, entry.Certificate)
		} else if keyPassword != "" && s.key == nil {
			entry, err := jks.GetPrivateKeyEntry(alias, []byte(keyPassword))
			if err != nil {
				return nil, fmt.Errorf("the key %s does not open: check ssl.key.password", alias)
			}
			if s.key, err = x509.ParsePKCS8PrivateKey(entry.PrivateKey); err != nil {
				return nil, err
			}
			trusted = append(entry.CertificateChain, trusted...)
		}
	}
	for _, certificate := range trusted {
		if err := s.addCertificate(certificate.Content); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func decodePKCS12(data []byte, password string) (*store, error) {
	key, leaf, others, err := pkcs12.DecodeChain(data, password)
	if err == nil {
		return &store{append([]*x509.Certificate{leaf}, others...), key}, nil
	}
	certificates, trustErr := pkcs12.DecodeTrustStore(data, password)
	switch {
	case trustErr == nil:
		return &store{certificates: certificates}, nil
	case errors.Is(err, pkcs12.ErrIncorrectPassword):
		return nil, errors.New("its password is wrong or missing: check ssl.truststore.password and ssl.keystore.password")
	}
	return nil, fmt.Errorf("it is not a PEM, JKS or PKCS12 file that can be read: %w", cmp.Or(err, trustErr))
}

// keyPair picks the key's certificate and its issuers, since a store may hold others, in any order.
func keyPair(certificates []*x509.Certificate, key crypto.PrivateKey) (tls.Certificate, error) {
	pair := tls.Certificate{PrivateKey: key}
	signer, _ := key.(crypto.Signer)
	next := slices.IndexFunc(certificates, func(c *x509.Certificate) bool {
		public, ok := c.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
		return ok && signer != nil && public.Equal(signer.Public())
	})
	if next < 0 {
		return pair, errors.New("the client key does not belong to the client certificate: give the pair that was made together")
	}
	for next >= 0 {
		link := certificates[next]
		pair.Certificate = append(pair.Certificate, link.Raw)
		certificates = slices.DeleteFunc(certificates, link.Equal)
		next = slices.IndexFunc(certificates, func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, link.RawIssuer) })
	}
	return pair, nil
}
