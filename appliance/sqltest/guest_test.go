package sqltest_test

import (
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/appliance/sqltest"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

func TestGuestOnAnotherBrooklet(t *testing.T) {
	t.Parallel()
	outside, err := appliance.Start(appliance.Config{RegistryAddr: appliance.Off, KsqlAddr: appliance.Off})
	if err != nil {
		t.Fatal(err)
	}
	defer outside.Close()
	checkGuest(t, outside.Brokers())
}

func TestGuestOnApacheKafka(t *testing.T) {
	t.Parallel()
	checkGuest(t, []string{testenv.Kafka(t)})
}

// checkGuest shows that runs on a real cluster leave no topic behind, and touch none that was there.
func checkGuest(t *testing.T, brokers []string) {
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.MetadataMinAge(10*time.Millisecond), kgo.UnknownTopicRetries(-1))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	admin, prefix := kadm.NewClient(client), rand.Text()
	theirs := prefix + "_theirs"
	if _, err := admin.CreateTopic(t.Context(), 1, 1, nil, theirs); err != nil {
		t.Fatal(err)
	}
	defer admin.DeleteTopic(t.Context(), theirs)
	// Its broker hears of a topic a moment after the controller has confirmed it.
	if err := client.ProduceSync(t.Context(), &kgo.Record{Topic: theirs}).FirstErr(); err != nil {
		t.Fatal(err)
	}

	checkChanges(t, sqltest.Options{Brokers: brokers, Partitions: 4}, "totals.sql", strings.ReplaceAll(scriptTest, "sqltest", prefix), []change{
		{"_orders", "_theirs", "already has a topic " + theirs},
		{"_totals", "_theirs", "already has a topic " + theirs},
		{"(2, 5);", "(2, 5);", ""}, // the names are free again
	})
	topics, err := admin.ListTopics(kadm.WithAuthorizedOps(t.Context())) // which passes by kgo's cache
	if err != nil {
		t.Fatal(err)
	}
	for topic := range topics {
		if strings.HasPrefix(topic, prefix) && topic != theirs {
			t.Errorf("the topic %s was left behind", topic)
		}
	}
	ends, err := admin.ListEndOffsets(t.Context(), theirs)
	if end, _ := ends.Lookup(theirs, 0); end.Offset != 1 {
		t.Errorf("their topic was changed: %+v, %v", end, err)
	}
}
