package connection

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
)

// tlsConfig reads the ssl.* settings. Without a trust store, the system's authorities are trusted.
func (p Properties) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{}
	trust, err := p.open("trust store", p["ssl.truststore.password"], "", "ssl.ca.location", "ssl.ca.pem", "ssl.truststore.location", "ssl.truststore.certificates")
	if err != nil {
		return nil, err
	}
	if trust != nil {
		config.RootCAs = x509.NewCertPool()
		for _, certificate := range trust.certificates {
			config.RootCAs.AddCert(certificate)
		}
	}
	if config.Certificates, err = p.identity(); err != nil {
		return nil, err
	}
	if check, set := p["ssl.endpoint.identification.algorithm"]; set && (check == "" || strings.EqualFold(check, "none")) {
		// Go has no switch for the name alone, so the chain is checked here instead.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(certificate)
			}
			_, err := state.PeerCertificates[0].Verify(options)
			return err
		}
	}
	return config, nil
}

// identity returns the certificate for mutual TLS, if the settings name one.
func (p Properties) identity() ([]tls.Certificate, error) {
	password := p.first("ssl.keystore.password", "ssl.key.password")
	keyPassword := cmp.Or(p["ssl.key.password"], password)
	chain, err := p.open("client certificate", password, keyPassword,
		"ssl.certificate.location", "ssl.certificate.pem", "ssl.keystore.location", "ssl.keystore.certificate.chain")
	if err != nil {
		return nil, err
	}
	key, err := p.open("client key", password, keyPassword, "ssl.key.location", "ssl.key.pem", "ssl.keystore.key")
	switch key = cmp.Or(key, chain); {
	case err != nil || key == nil:
		return nil, err
	case chain == nil || len(chain.certificates) == 0:
		return nil, errors.New("the client key has no certificate: give --brokers-cert, or a key store that holds both")
	case key.key == nil:
		return nil, errors.New("the client certificate has no private key: give --brokers-key, or a key store that holds both")
	}
	certificate, err := keyPair(chain.certificates, key.key)
	return []tls.Certificate{certificate}, err
}

// open reads the store that the first of the settings gives, as a file if its name ends in
// location and else as text. It returns nil if none is set.
func (p Properties) open(role, password, keyPassword string, settings ...string) (*store, error) {
	for _, setting := range settings {
		data, source := []byte(p[setting]), setting
		if len(data) == 0 {
			continue
		}
		if strings.HasSuffix(setting, ".location") {
			var err error
			source = p[setting]
			if data, err = os.ReadFile(source); err != nil {
				return nil, fmt.Errorf("read the %s: %w", role, err)
			}
		}
		s, err := decodeStore(data, password, keyPassword)
		if err == nil && len(s.certificates) == 0 && s.key == nil {
			err = errors.New("it holds no certificate or key")
		}
		if err != nil {
			return nil, fmt.Errorf("read the %s from %s: %w", role, source, err)
		}
		return s, nil
	}
	return nil, nil
}
