package clients

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/storage/broker"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

func TestKcat(t *testing.T) {
	kcat := testenv.Tool(t, "kcat")
	s := startWithLogin(t)
	args := func(password string, more ...string) []string {
		return slices.Concat([]string{"-b", s.broker.Addr(), "-X", "security.protocol=SASL_PLAINTEXT", "-X", "sasl.mechanism=SCRAM-SHA-256", "-X", "sasl.username=" + user, "-X", "sasl.password=" + password}, more)
	}
	for codec := range strings.FieldsSeq(fourCodecs) {
		s.run(compressible(codec), nil, kcat, args(password, "-P", "-t", "t", "-z", codec)...)
	}
	s.words(s.run("", nil, kcat, args(password, "-X", "auto.offset.reset=earliest", "-e", "-G", "g", "t")...), fourCodecs)
	s.storedCodecs("t")
	s.committed("g", 4)

	if out, _ := exec.CommandContext(s.ctx, kcat, args("wrong", "-L", "-m", "10")...).CombinedOutput(); !strings.Contains(string(out), "wrong user or password") {
		t.Errorf("with a wrong password: %s", out)
	}
}

func TestLibrdkafka(t *testing.T) {
	python := testenv.Python(t)
	s := startWithLogin(t)
	s.words(s.run("", nil, python, "testdata/librdkafka.py", s.broker.Addr(), user, password),
		"classic: "+fourCodecs+" committed consumer: "+fourCodecs+" committed")
	s.storedCodecs("t")
	s.committed("classic", 7)
	s.committed("consumer", 7)
}

func TestKafkaJS(t *testing.T) {
	node, modules := testenv.Tool(t, "node"), testenv.NodeModules(t)
	s := startWithLogin(t)
	s.words(s.run("", []string{"NODE_PATH=" + modules}, node, "testdata/kafkajs.js", s.broker.Addr(), user, password), "gzip committed")
	s.committed("g", 4)
}

func (s session) java(classpath string, args ...string) string {
	s.Helper()
	return s.run("", nil, testenv.Tool(s.T, "java"), slices.Concat([]string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classpath}, args)...)
}

func TestJavaClients(t *testing.T) {
	classpath := testenv.Classpath(t)
	s := startWithLogin(t)
	s.words(s.java(classpath, "testdata/Clients.java", s.broker.Addr(), user, password),
		"partitions: 1 retention: 3600000 classic: "+fourCodecs+" committed consumer: "+fourCodecs+" committed")
	s.storedCodecs("t")
	s.committed("classic", 7)
	s.committed("consumer", 7)
}

func TestKafkaStreams(t *testing.T) {
	classpath := testenv.Classpath(t)
	s := start(t, broker.Config{})
	_, err := s.admin.CreateTopics(s.ctx, 2, 1, nil, "orders", "payments", "paid")
	s.must(err)
	s.must(s.client().ProduceSync(s.ctx,
		&kgo.Record{Topic: "orders", Value: []byte("a")}, &kgo.Record{Topic: "orders", Value: []byte("b")}, &kgo.Record{Topic: "orders", Value: []byte("c")},
		&kgo.Record{Topic: "payments", Key: []byte("a"), Value: []byte("10")}, &kgo.Record{Topic: "payments", Key: []byte("c"), Value: []byte("30")},
	).FirstErr())
	s.words(s.java(classpath, "testdata/Join.java", s.broker.Addr(), t.TempDir()), "a=10 c=30")
}

func TestKafkaTools(t *testing.T) {
	classpath := testenv.Classpath(t)
	s := start(t, broker.Config{})
	tool := func(class, args string, want ...string) {
		t.Helper()
		out := s.java(classpath, slices.Concat([]string{"org.apache.kafka.tools." + class, "--bootstrap-server", s.broker.Addr()}, strings.Fields(args))...)
		for _, part := range want {
			if !strings.Contains(strings.Join(strings.Fields(out), " "), part) {
				t.Errorf("%s %s: %q is missing from\n%s", class, args, part, out)
			}
		}
	}
	tool("TopicCommand", "--create --topic t --partitions 1 --replication-factor 3 --config message.timestamp.type=LogAppendTime", "Created topic t")
	tool("TopicCommand", "--describe --topic t", "PartitionCount: 1", "Configs: message.timestamp.type=LogAppendTime", "Leader: 0")
	s.must(s.client().ProduceSync(s.ctx, &kgo.Record{Topic: "t", Value: []byte("a")}, &kgo.Record{Topic: "t", Value: []byte("b")}).FirstErr())

	const consumer, groups = "consumer.ConsoleConsumer", "consumer.group.ConsumerGroupCommand"
	tool(consumer, "--topic t --group billing --from-beginning --max-messages 2 --formatter-property print.timestamp=true", "LogAppendTime:", " b")
	tool(groups, "--list", "billing")
	tool(groups, "--describe --group billing", "billing t 0 2 2 0")
	tool(groups, "--group billing --topic t --reset-offsets --to-offset 1 --execute", "billing t 0 1")
	s.committed("billing", 1)
	tool(consumer, "--topic __consumer_offsets --from-beginning --max-messages 1 --formatter org.apache.kafka.tools.consumer.OffsetsMessageFormatter", `"group":"billing"`, `"offset":`)
}
