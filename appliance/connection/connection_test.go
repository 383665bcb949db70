package connection_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/appliance/connection"
	"github.com/brooklet-dev/brooklet/storage/broker"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// read saves text as a file, with DIR standing for the folder of stores, and reads it back.
func (p pki) read(t *testing.T, text string) connection.Properties {
	t.Helper()
	path := filepath.Join(t.TempDir(), "client.properties")
	must(0, os.WriteFile(path, []byte(strings.ReplaceAll(text, "DIR", p.dir)), 0o600))
	return must(connection.ReadProperties(path))
}

func (p pki) check(t *testing.T, addr, text string) error {
	t.Helper()
	kafka, err := p.read(t, text+"\nbootstrap.servers="+addr).Kafka()
	if err == nil {
		_, err = kafka.Check(t.Context())
	}
	return err
}

func (p pki) mutualTLS() *tls.Config {
	pool := x509.NewCertPool()
	pool.AddCert(p.authority.Certificate)
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{p.server.Raw}, PrivateKey: p.server.key}},
		ClientCAs:    pool, ClientAuth: tls.RequireAndVerifyClientCert,
	}
}

// expect passes if err holds want, or for "" is nil. All of the tests' passwords end in -secret.
func expect(t *testing.T, name string, err error, want string) {
	t.Helper()
	if err == nil && want != "" || err != nil && (want == "" || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "-secret")) {
		t.Errorf("%s: got %v, want %q and no password", name, err, want)
	}
}

func TestStoresOfEveryFormat(t *testing.T) {
	p := newPKI(t)
	b := must(broker.Start(broker.Config{Addr: "127.0.0.1:0", TLS: p.mutualTLS()}))
	defer b.Close()
	inline := func(text []byte) string {
		return strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", " \\\n  ") + "\n"
	}
	const trustPEM, clientPEM = "ssl.ca.location=DIR/ca.pem\n", "ssl.keystore.location=DIR/client.pem\n"
	const jks = "ssl.truststore.location=DIR/trust.jks\nssl.keystore.location=DIR/client.jks\nssl.keystore.password=store-secret\n"
	const anyName = "ssl.endpoint.identification.algorithm=\n"
	for name, c := range map[string]struct{ text, want string }{
		"PEM files":     {trustPEM + "ssl.certificate.location=DIR/client.crt\nssl.key.location=DIR/client.key", ""},
		"one PEM":       {"ssl.truststore.location=DIR/ca.der\n" + clientPEM, ""},
		"encrypted key": {trustPEM + "ssl.certificate.location=DIR/client.crt\nssl.key.location=DIR/locked.key\nssl.key.password=key-secret", ""},
		"inline PEM": {"ssl.truststore.certificates=" + inline(p.authority.certPEM()) +
			"ssl.keystore.certificate.chain=" + inline(p.client.certPEM()) + "ssl.keystore.key=" + inline(p.client.keyPEM()), ""},
		"PKCS12": {"ssl.truststore.location=DIR/trust.p12\nssl.truststore.password=store-secret\n" +
			"ssl.keystore.location=DIR/client.p12\nssl.keystore.password=store-secret", ""},
		"JKS":               {jks + "ssl.key.password=key-secret", ""},
		"any name":          {trustPEM + clientPEM + anyName, ""},
		"any name, not ca":  {"ssl.ca.location=DIR/other-ca.pem\n" + clientPEM + anyName, "is not trusted"},
		"other authority":   {"ssl.ca.location=DIR/other-ca.pem\n" + clientPEM, "is not trusted"},
		"no certificate":    {trustPEM, "--brokers-cert"},
		"no key":            {trustPEM + "ssl.certificate.location=DIR/client.crt", "has no private key"},
		"another's key":     {trustPEM + "ssl.certificate.location=DIR/ca.pem\nssl.key.location=DIR/client.key", "does not belong"},
		"JKS key password":  {jks, "check ssl.key.password"},
		"JKS password":      {jks + "ssl.truststore.password=wrong-secret", "trust.jks: its password is wrong"},
		"PKCS12 password":   {"ssl.truststore.location=DIR/trust.p12", "password is wrong or missing"},
		"PEM key password":  {"ssl.certificate.location=DIR/client.crt\nssl.key.location=DIR/locked.key", "needs ssl.key.password"},
		"missing file":      {"ssl.truststore.location=DIR/none.jks", "none.jks"},
		"not a store":       {"ssl.ca.pem=hello", "not a PEM, JKS or PKCS12"},
		"misspelt protocol": {"security.protocol=TLS", "write PLAINTEXT, SSL"},
	} {
		expect(t, name, p.check(t, b.Addr(), "security.protocol=SSL\n"+c.text), c.want)
	}
	byName := strings.Replace(b.Addr(), "127.0.0.1", "SSL://localhost", 1)
	expect(t, "another name", p.check(t, byName, trustPEM+clientPEM), "certificate for another name")
}

func TestLoginsAsPeopleWriteThem(t *testing.T) {
	b := must(broker.Start(broker.Config{Addr: "127.0.0.1:0", User: "ann", Password: `${a}="b";-secret`}))
	defer b.Close()
	const jaas = "security.protocol=SASL_PLAINTEXT\nsasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \\\n" +
		`    username="ann" \` + "\n" + `    password="${a}=\\"b\\";-secret";` + "\n"
	const kcat = "# a comment\nSecurity.Protocol = sasl_plaintext  \nsasl.username: ann\n"
	for name, c := range map[string]struct{ text, want string }{
		"JAAS":           {jaas, ""},
		"from Windows":   {"\ufeff" + strings.ReplaceAll(jaas, "\n", "\r\n"), ""},
		"librdkafka":     {kcat + `sasl.password=${a}="b";-secret`, ""},
		"wrong password": {kcat + "sasl.password=wrong-secret", "refused the password of the user ann"},
		"no password":    {kcat, "BROOKLET_BROKERS_PASSWORD"},
		"broken line":    {strings.ReplaceAll(jaas, " \\\n", "\n"), `end each line of it but the last with \`},
		"Kerberos":       {kcat + "sasl.mechanism=GSSAPI", `"GSSAPI" is not supported`},
	} {
		expect(t, name, pki{}.check(t, b.Addr(), c.text), c.want)
	}
}

func TestAddresses(t *testing.T) {
	kafka := must(connection.Properties{"bootstrap.servers": "PLAINTEXT://a:1, b ,[::1]:3,"}.Kafka())
	if want := []string{"a:1", "b:9092", "[::1]:3"}; !slices.Equal(kafka.Brokers, want) {
		t.Errorf("got %v, want %v", kafka.Brokers, want)
	}
	b := must(broker.Start(broker.Config{Addr: "127.0.0.1:0"}))
	defer b.Close()
	closed := testenv.FreeAddrs(t, 1)[0]
	for addr, want := range map[string]string{
		closed: "no Kafka broker answers at " + closed, closed + "," + b.Addr(): "",
		"a:1;b:2": "is not a broker's address", "ann:my-secret@a:1": "holds credentials",
	} {
		expect(t, addr, pki{}.check(t, addr, ""), want)
	}
}

func TestRegistryCredentials(t *testing.T) {
	p := newPKI(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user+" "+password != "ann a:b-secret" && r.Header.Get("Authorization") != "Bearer token-secret" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		io.WriteString(w, "[]")
	}))
	server.TLS, server.Config.ErrorLog = p.mutualTLS(), log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	const stores = "schema.registry.ssl.ca.location=DIR/ca.pem\nschema.registry.ssl.keystore.location=DIR/client.pem\n"
	for text, want := range map[string]string{
		stores + "basic.auth.user.info=ann:a:b-secret":                                                     "",
		stores + "schema.registry.bearer.auth.token=token-secret":                                          "",
		stores + "basic.auth.credentials.source=SASL_INHERIT\nsasl.username=ann\nsasl.password=a:b-secret": "",
		stores + "basic.auth.user.info=ann:wrong-secret":                                                   "wants a valid user and password",
		"basic.auth.user.info=ann:a:b-secret":                                                              "--registry-ca",
	} {
		client := must(must(p.read(t, text+"\nschema.registry.url="+server.URL).Registry()).Client())
		expect(t, text, client.Check(t.Context()), want)
	}
}
