package appliance_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/brooklet-dev/brooklet/appliance"
)

func TestOneLoginAndCertificateCoverEveryPort(t *testing.T) {
	certified := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	certified.Close()
	client := certified.Client()
	const password, wrong = "open: sesame", "guess-work"
	var log bytes.Buffer
	a := start(t, appliance.Config{
		User: "ada", Password: password, TLS: &tls.Config{Certificates: certified.TLS.Certificates},
		Console: func(context.Context, *appliance.Appliance) http.Handler {
			return http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
		},
		Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
	basic := func(login string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(login)) }
	for _, url := range []string{a.RegistryURL() + "/subjects", a.KsqlURL() + "/info", a.ConsoleURL() + "/"} {
		origin := url[:strings.LastIndex(url, "/")]
		for login, want := range map[string]int{"": 401, basic("ada:" + wrong): 401, basic("bob:" + password): 401, basic("ada:" + password): 200} {
			if response, body := send(t, client, "GET", url, "", "Authorization", login, "Origin", origin); response.StatusCode != want {
				t.Errorf("%s with %q: %s %s", url, login, response.Status, body)
			}
		}
	}
	_, properties := send(t, client, "POST", a.KsqlURL()+"/ksql", `{"ksql": "SHOW PROPERTIES;"}`, "Authorization", basic("ada:"+password))

	ping := func(password string) error {
		return kafkaClient(t, a, kgo.DialTLSConfig(client.Transport.(*http.Transport).TLSClientConfig), kgo.RequestRetries(0),
			kgo.SASL(scram.Auth{User: "ada", Pass: password}.AsSha256Mechanism())).Ping(t.Context())
	}
	if err := ping(password); err != nil {
		t.Error(err)
	}
	if err := ping(wrong); !errors.Is(err, kerr.SaslAuthenticationFailed) {
		t.Errorf("a wrong password: %v", err)
	}
	if err := execute(t, a, createAvroStream+"INSERT INTO orders VALUES (1, 2);"); err != nil {
		t.Errorf("the engine does not reach the other parts: %v", err)
	}

	a.Close()
	if said := properties + log.String(); !strings.Contains(properties, "auto.offset.reset") || strings.Contains(said, password) || strings.Contains(said, wrong) {
		t.Errorf("the properties and the log:\n%s", said)
	}
}

func TestHalfALoginIsRefused(t *testing.T) {
	for _, config := range []appliance.Config{{User: "ada"}, {Password: "x"}, {User: "a:b", Password: "x"}} {
		config.KafkaAddr, config.KsqlAddr = appliance.Off, appliance.Off
		if _, err := appliance.Start(config); err == nil {
			t.Errorf("%+v was accepted", config)
		}
	}
}
