package connection_test

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/appliance/connection"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// The one broker here has Kafka's default of three replicas for transactions, which it cannot meet until the test makes their topic.
func TestSecuredApacheKafka(t *testing.T) {
	p := newPKI(t)
	const modules = "org.apache.kafka.common.security."
	cluster := testenv.StartCluster(t, testenv.ClusterOptions{
		Listeners: map[string]string{"MUTUAL": "SSL", "LOGIN": "SASL_SSL", "ASTRAY": "PLAINTEXT"},
		Advertise: map[string]string{"ASTRAY": "kafka.onion"}, // by RFC 7686, it fails with no question to DNS
		Properties: map[string]string{
			"ssl.keystore.type": "PEM", "ssl.keystore.location": p.dir + "/server.pem",
			"ssl.truststore.type": "PEM", "ssl.truststore.location": p.dir + "/ca.pem",
			"listener.name.mutual.ssl.client.auth":               "required",
			"sasl.enabled.mechanisms":                            "PLAIN,SCRAM-SHA-256",
			"listener.name.login.plain.sasl.jaas.config":         modules + `plain.PlainLoginModule required user_ann="plain-secret";`,
			"listener.name.login.scram-sha-256.sasl.jaas.config": modules + "scram.ScramLoginModule required;",
			"authorizer.class.name":                              "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
			"super.users":                                        "User:ANONYMOUS",
			"transaction.state.log.replication.factor":           "3",
		},
		FormatArgs: []string{"--add-scram", "SCRAM-SHA-256=[name=ann,password=scram-secret]"},
	})
	plain, mutual, login := cluster.Brokers()[0], cluster.Addrs("MUTUAL")[0], cluster.Addrs("LOGIN")[0]
	const ssl = "security.protocol=SSL\nssl.truststore.location=DIR/trust.jks\n"
	const ann = ssl + "security.protocol=SASL_SSL\nsasl.username=ann\nsasl.password=scram-secret\n"

	for name, c := range map[string]struct{ addr, text, want string }{
		"mutual TLS":       {mutual, ssl + "ssl.keystore.location=DIR/client.p12\nssl.keystore.password=store-secret", ""},
		"SCRAM by default": {login, ann, ""},
		"PLAIN":            {login, ann + "sasl.mechanism=PLAIN\nsasl.password=plain-secret", ""},
		"wrong SCRAM":      {login, ann + "sasl.password=wrong-secret", "refused the password of the user ann"},
		"wrong PLAIN":      {login, ann + "sasl.mechanism=PLAIN", "refused the password of the user ann, with PLAIN"},
		"other mechanism":  {login, ann + "sasl.mechanism=SCRAM-SHA-512", "does not offer SCRAM-SHA-512"},
		"no login":         {login, ssl, "--brokers-user"},
		"no TLS":           {mutual, "", "--brokers-tls"},
		"no certificate":   {mutual, ssl, "--brokers-cert"},
		"needless TLS":     {plain, ssl, "closed a SSL connection"},
		"needless login":   {plain, ann + "security.protocol=SASL_PLAINTEXT", "takes no SASL login"},
		"advertised":       {cluster.Addrs("ASTRAY")[0], "", "broker 1 advertises the address kafka.onion:"},
	} {
		expect(t, name, p.check(t, c.addr, c.text), c.want)
	}

	owner := must(connection.Properties{"bootstrap.servers": plain}.Kafka())
	client := must(kgo.NewClient(owner.Options()...))
	defer client.Close()
	admin := kadm.NewClient(client)
	guest := must(p.read(t, ann+"bootstrap.servers="+login).Kafka())
	for needs, want := range map[connection.Needs]string{
		{NewTopic: "theirs"}:        "the user ann may not Create the topic theirs",
		{Group: "theirs"}:           "the user ann may not Read the group theirs",
		{TransactionalID: "theirs"}: "the user ann may not Write the transactional-id theirs",
	} {
		expect(t, "ACLs", guest.Allows(t.Context(), needs), want)
	}
	expect(t, "transactions", owner.Allows(t.Context(), connection.Needs{TransactionalID: "a"}),
		"cannot do transactions: its transaction.state.log.replication.factor is 3, and the number of its brokers is 1")

	must(admin.CreateTopic(t.Context(), 1, 1, map[string]*string{"cleanup.policy": new("compact")}, "__transaction_state"))
	checkDocumentedACLs(t, admin, p.read(t, ann+"bootstrap.servers="+login))
}

// checkDocumentedACLs grants those of docs/real-clusters.md in steps, and runs a query with no others.
func checkDocumentedACLs(t *testing.T, admin *kadm.Client, settings connection.Properties) {
	grant := func(acls *kadm.ACLBuilder, operations ...kadm.ACLOperation) {
		must(admin.CreateACLs(t.Context(), acls.Allow("User:ann").AllowHosts("*").ResourcePatternType(kadm.ACLPatternPrefixed).Operations(operations...)))
		// The controller answers before the broker has heard of them.
		unknown := func(result kadm.DescribeACLsResult) bool { return len(result.Described) == 0 }
		for slices.ContainsFunc(must(admin.DescribeACLs(t.Context(), acls)), unknown) {
		}
	}
	config := appliance.Config{ClientProperties: settings, DataDir: t.TempDir()}
	refused := func(want string) {
		t.Helper()
		_, err := appliance.Start(config)
		expect(t, "start", err, want)
	}
	refused("may not Create the topic _brooklet-brooklet_")
	grant(kadm.NewACLs().Topics("_brooklet-", "brooklet_").Groups("_brooklet-").TransactionalIDs("_brooklet-"), kadm.OpAll)
	refused("the registry needs Describe, DescribeConfigs and Read on that topic")
	grant(kadm.NewACLs().Topics("_schemas", "shop-"), kadm.OpCreate, kadm.OpRead, kadm.OpDescribeConfigs)
	refused("the registry needs Write on the topic _schemas")
	grant(kadm.NewACLs().Topics("_schemas", "shop-"), kadm.OpWrite)

	a := must(appliance.Start(config))
	defer a.Close()
	session := a.Engine().NewSession()
	must(session.Execute(t.Context(), joiner.Script{Text: `
		CREATE STREAM s (n INT) WITH (kafka_topic='shop-in', partitions=1, value_format='AVRO');
		CREATE TABLE c WITH (kafka_topic='shop-out') AS SELECT n, COUNT(*) AS total FROM s GROUP BY n;
		INSERT INTO s VALUES (7);`}))
	expect(t, "settle", a.Engine().Settle(t.Context()), "")
	_, err := session.Execute(t.Context(), joiner.Script{Text: "CREATE STREAM x (n INT) WITH (kafka_topic='theirs', value_format='JSON');"})
	expect(t, "another's topic", err, "the topic theirs: TOPIC_AUTHORIZATION_FAILED")

	reader := must(kgo.NewClient(append(a.ClientOptions(), kgo.ConsumeTopics("shop-out"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))...))
	defer reader.Close()
	if fetches := reader.PollFetches(t.Context()); fetches.NumRecords() != 1 {
		t.Errorf("the query wrote %d records: %v", fetches.NumRecords(), fetches.Err())
	}
}

func TestSoundClusterAllowsEverything(t *testing.T) {
	kafka := must(connection.Properties{"bootstrap.servers": testenv.Kafka(t)}.Kafka())
	expect(t, "needs", kafka.Allows(t.Context(), connection.Needs{NewTopic: t.Name(), Group: t.Name(), TransactionalID: t.Name()}), "")
}
