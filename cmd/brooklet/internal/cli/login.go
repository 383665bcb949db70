package cli

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brooklet-dev/brooklet/appliance"
)

// passwordVariable has no flag, since other users can read a process's arguments.
const passwordVariable = "BROOKLET_PASSWORD"

// loginFlags adds the flags that readLogin reads.
func loginFlags(flags *pflag.FlagSet, usage string) {
	flags.String("user", "", usage+", with the password in "+passwordVariable+" or --password-file")
	flags.String("password-file", "", "read the password from this `file`")
}

// readLogin returns the user and the password: both or neither.
func readLogin(cmd *cobra.Command) (user, password string, err error) {
	user = cmd.Flag("user").Value.String()
	if password, err = readPassword(cmd, "password"); err != nil {
		return "", "", err
	}
	switch {
	case user != "" && password == "":
		return "", "", usageError("--user needs a password: set " + passwordVariable + ", or give --password-file")
	case user == "" && password != "":
		return "", "", usageError("a password needs a user: give --user, or set BROOKLET_USER")
	}
	return user, password, nil
}

// securityFlags adds the flags that secure reads.
func securityFlags(flags *pflag.FlagSet) {
	loginFlags(flags, "require this `name` on every port")
	flags.String("tls-cert", "", "require TLS on every port, with the certificate chain in this PEM `file`")
	flags.String("tls-key", "", "the PEM `file` of that certificate's private key")
}

// secure gives a server its credentials and its certificate.
func secure(cmd *cobra.Command, config *appliance.Config) (err error) {
	if config.User, config.Password, err = readLogin(cmd); err != nil {
		return err
	}
	certificate, key := cmd.Flag("tls-cert").Value.String(), cmd.Flag("tls-key").Value.String()
	if certificate == "" && key == "" {
		return nil
	}
	if certificate == "" || key == "" {
		return usageError("TLS needs both --tls-cert and --tls-key")
	}
	pair, err := tls.LoadX509KeyPair(certificate, key)
	if err != nil {
		return fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	config.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	return nil
}

// httpLoginFlags adds the flags that httpClient reads.
func httpLoginFlags(flags *pflag.FlagSet) {
	if flags.Lookup("ca-file") != nil {
		return // a command may talk to both a server and Kafka
	}
	loginFlags(flags, "log in under this `name`")
	flags.String("ca-file", "", "trust the certificates in this PEM `file`, in place of the system's")
}

// httpClient returns a client that logs in, and trusts certificates, as a command's flags say.
func httpClient(cmd *cobra.Command) (*http.Client, error) {
	user, password, err := readLogin(cmd)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if path := cmd.Flag("ca-file").Value.String(); path != "" {
		certificates, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("--ca-file: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("--ca-file: %s holds no certificate in PEM form", path)
		}
	}
	return &http.Client{Transport: basicLogin{user, password, transport}}, nil
}

// basicLogin adds credentials to a request that has none. A redirect gets none: it may lead anywhere.
type basicLogin struct {
	user, password string
	next           http.RoundTripper
}

func (l basicLogin) RoundTrip(r *http.Request) (*http.Response, error) {
	if l.user != "" && r.Response == nil && r.Header.Get("Authorization") == "" {
		r = r.Clone(r.Context())
		r.SetBasicAuth(l.user, l.password)
	}
	return l.next.RoundTrip(r)
}
