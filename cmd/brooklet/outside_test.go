package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/appliance"
)

// instance is a brooklet serve with a data directory of its own and a log in JSON.
type instance struct {
	*exec.Cmd
	registry string
	log      []map[string]any // up to the moment when it was ready
}

func startInstance(t *testing.T, env ...string) *instance {
	t.Helper()
	i := &instance{Cmd: exec.Command("brooklet", "serve", "--data", t.TempDir(), "--console-addr", "off", "--log-format", "json")}
	i.Env = append(append(os.Environ(), "BROOKLET_KSQL_ADDR=off", "SCHEMA_REGISTRY_LISTENERS=http://127.0.0.1:0"), env...)
	stdout, _ := i.StdoutPipe()
	stderr, _ := i.StderrPipe()
	if err := i.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		i.Process.Kill()
		i.Wait()
	})
	for lines := bufio.NewScanner(stderr); len(i.logged("Ready")) == 0; {
		var line map[string]any
		if !lines.Scan() || json.Unmarshal(lines.Bytes(), &line) != nil {
			t.Fatalf("the log ends or is not JSON at %q, after %v", lines.Text(), i.log)
		}
		i.log = append(i.log, line)
	}
	go io.Copy(io.Discard, stderr)
	for lines := bufio.NewScanner(stdout); i.registry == "" && lines.Scan(); {
		if url, found := strings.CutPrefix(lines.Text(), "Registry"); found {
			i.registry = strings.TrimSpace(url)
		}
	}
	return i
}

// logged returns the first line of the log whose message holds text.
func (i *instance) logged(text string) map[string]any {
	for _, line := range i.log {
		if strings.Contains(fmt.Sprint(line["msg"]), text) {
			return line
		}
	}
	return nil
}

// call sends headers given as names and values in turn. A failure to answer has the status 0.
func call(method, url, body string, headers ...string) (status int, reply string, header http.Header) {
	request, _ := http.NewRequest(method, url, strings.NewReader(body))
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error(), nil
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error(), nil
	}
	return response.StatusCode, string(text), response.Header
}

func startBroker(t *testing.T, config appliance.Config) *appliance.Appliance {
	config.KsqlAddr = appliance.Off
	a, err := appliance.Start(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { a.Close() })
	return a
}

func TestConfluentVariables(t *testing.T) {
	t.Parallel()
	cluster := startBroker(t, appliance.Config{RegistryAddr: appliance.Off, User: "ann", Password: "my-secret"})
	env := []string{
		"SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS=SASL_PLAINTEXT://" + cluster.Brokers()[0],
		`SCHEMA_REGISTRY_KAFKASTORE_SASL_JAAS_CONFIG=org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password="my-secret";`,
		"SCHEMA_REGISTRY_HOST_NAME=localhost", "SCHEMA_REGISTRY_SCHEMA_COMPATIBILITY_LEVEL=full", "SCHEMA_REGISTRY_SCHEMA_REGISTRY_GROUP_ID=ours",
		"SCHEMA_REGISTRY_ACCESS_CONTROL_ALLOW_ORIGIN='*'", "SCHEMA_REGISTRY_ACCESS_CONTROL_ALLOW_METHODS=GET, POST,PUT",
		"SCHEMA_REGISTRY_PORT=tcp://10.0.0.1:8081", "SCHEMA_REGISTRY_SERVICE_HOST=10.0.0.1", "SCHEMA_REGISTRY_DEBUG=true",
	}
	leader := startInstance(t, env...)
	follower := startInstance(t, append(env, "SCHEMA_REGISTRY_LEADER_ELIGIBILITY=False")...)
	advertised := strings.Replace(leader.registry, "127.0.0.1", "localhost", 1)
	if leads, follows := leader.logged("leads"), follower.logged("follows"); leads["leader"] != advertised || follows["leader"] != advertised || leads["group"] != "ours" {
		t.Errorf("the logs say %v and %v", leads, follows)
	}
	if warning := leader.logged("no effect"); warning["names"] != "SCHEMA_REGISTRY_DEBUG" || strings.Contains(fmt.Sprint(leader.log), "my-secret") {
		t.Errorf("the log is %v", leader.log)
	}
	if _, reply, _ := call("POST", follower.registry+"/subjects/a/versions", `{"schema":"\"int\""}`); !strings.Contains(reply, `"id":1`) {
		t.Errorf("a registration at the follower: %s", reply)
	}
	if _, reply, _ := call("GET", follower.registry+"/config", ""); !strings.Contains(reply, `"FULL"`) {
		t.Errorf("the level: %s", reply)
	}
	_, _, header := call("OPTIONS", leader.registry+"/config", "", "Origin", "http://localhost:3000", "Access-Control-Request-Method", "PUT")
	if header.Get("Access-Control-Allow-Origin") != "http://localhost:3000" || header.Get("Access-Control-Allow-Methods") != "GET,POST,PUT" {
		t.Errorf("a preflight: %v", header)
	}

	for variable, want := range map[string]string{
		"SCHEMA_REGISTRY_LISTENERS=http://0.0.0.0:8081": "BROOKLET_NO_AUTH=true",
		"SCHEMA_REGISTRY_LISTENERS=8081":                "write it as http://0.0.0.0:8081",
		"SCHEMA_REGISTRY_LEADER_ELIGIBILITY=maybe":      `SCHEMA_REGISTRY_LEADER_ELIGIBILITY is "maybe"`,
		"BROOKLET_BROKERS_PASSWORD=wrong-secret":        "refused the password of the user ann",
		"BROOKLET_BROKERS=127.0.0.1:0":                  "no Kafka broker answers",
	} {
		cmd := exec.Command("brooklet", "serve", "--data", t.TempDir(), "--ksql-addr", "off", "--console-addr", "off")
		cmd.Env = slices.Concat(os.Environ(), env, []string{variable})
		if output, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(output), want) || strings.Contains(string(output), "-secret") {
			t.Errorf("%s: got %s, want %s", variable, output, want)
		}
	}
}

func TestCommandsTakeOneClientProperties(t *testing.T) {
	t.Parallel()
	outside := startBroker(t, appliance.Config{User: "ann", Password: "my-secret"})
	dir := t.TempDir()
	for name, text := range map[string]string{
		"client.properties": "bootstrap.servers=" + outside.Brokers()[0] + "\nsecurity.protocol=SASL_PLAINTEXT\nsasl.username=ann\nsasl.password=my-secret\n" +
			"schema.registry.url=" + outside.RegistryURL() + "\nbasic.auth.user.info=ann:my-secret\n",
		"a.sql": "--@test: one\nCREATE STREAM s (n INT) WITH (kafka_topic='s', value_format='JSON');\nASSERT STREAM s (n INT) WITH (kafka_topic='s');\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, command := range []string{"schemas list", "test a.sql", "reset --yes", "topics list", "groups list"} {
		for _, password := range []string{"", "wrong"} {
			cmd := exec.Command("brooklet", append(strings.Fields(command), "--client-properties", "client.properties")...)
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "XDG_DATA_HOME="+dir)
			if password != "" {
				cmd.Env = append(cmd.Env, "BROOKLET_BROKERS_PASSWORD="+password, "BROOKLET_REGISTRY_USER=ann", "BROOKLET_REGISTRY_PASSWORD="+password)
			}
			if output, err := cmd.CombinedOutput(); (err != nil) != (password != "") || err != nil && !strings.Contains(string(output), "password") {
				t.Errorf("%s with the password %q: %v\n%s", command, password, err, output)
			}
		}
	}
}

// The cluster has the topics and groups of Confluent's registry and of a ksqlDB, under their default names.
func TestHarmlessGuest(t *testing.T) {
	t.Parallel()
	brokers := startBroker(t, appliance.Config{RegistryAddr: appliance.Off}).Brokers()
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers...))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	ctx, admin := t.Context(), kadm.NewClient(client)
	topics := []string{"_schemas", "_confluent-ksql-default__command_topic", "_confluent-ksql-default_query_CSAS_J_0-Join-repartition", "default_ksql_processing_log"}
	groups := []string{"schema-registry", "_confluent-ksql-default_query_CSAS_J_0"}
	if _, err := admin.CreateTopics(ctx, 1, 1, map[string]*string{"cleanup.policy": new("compact")}, topics...); err != nil {
		t.Fatal(err)
	}
	if err := client.ProduceSync(ctx, &kgo.Record{
		Topic: "_schemas", Key: []byte(`{"keytype":"SCHEMA","subject":"theirs-value","version":1,"magic":1}`),
		Value: []byte(`{"subject":"theirs-value","version":1,"id":4,"schema":"{\"type\":\"record\",\"name\":\"T\",\"fields\":[{\"name\":\"n\",\"type\":\"int\"}]}"}`),
	}).FirstErr(); err != nil {
		t.Fatal(err)
	}
	for _, group := range groups {
		var offsets kadm.Offsets
		offsets.AddOffset(topics[2], 0, 0, -1)
		if err := admin.CommitAllOffsets(ctx, group, offsets); err != nil {
			t.Fatal(err)
		}
	}
	theirs := func() string {
		ends, _ := admin.ListEndOffsets(ctx, topics...)
		configs, _ := admin.DescribeTopicConfigs(ctx, topics...)
		described, _ := admin.DescribeGroups(ctx, groups...)
		text, _ := json.Marshal([]any{ends, configs, described})
		return string(text)
	}
	before := theirs()

	script := filepath.Join(t.TempDir(), "start.sql")
	if err := os.WriteFile(script, []byte(`CREATE STREAM s WITH (kafka_topic='theirs', partitions=1, value_format='AVRO');
		CREATE STREAM j WITH (value_format='JSON') AS SELECT n, AS_VALUE(n) AS m FROM s PARTITION BY n; INSERT INTO j VALUES (1, 1);`), 0o600); err != nil {
		t.Fatal(err)
	}
	guest := startInstance(t, "BROOKLET_BROKERS="+brokers[0], "BROOKLET_KSQL_ADDR=0", "BROOKLET_FILE="+script)
	if status, reply, _ := call("POST", guest.registry+"/subjects/mine/versions", `{"schema":"\"int\""}`); status != 422 || guest.logged("guest") == nil {
		t.Errorf("a registration: %s; the log: %v", reply, guest.log)
	}
	if after := theirs(); after != before || !strings.Contains(before, groups[1]) {
		t.Errorf("before: %s\nafter: %s", before, after)
	}
}
