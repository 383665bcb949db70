package testenv

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// DeleteTopicsAfter deletes, when the test has ended, the topics of Kafka(t) whose names contain a word.
func DeleteTopicsAfter(t testing.TB, word string) {
	t.Helper()
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(Kafka(t)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		defer admin.Close()
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		topics, err := admin.ListTopics(ctx)
		if err == nil {
			_, err = admin.DeleteTopics(ctx, slices.DeleteFunc(topics.Names(), func(name string) bool { return !strings.Contains(name, word) })...)
		}
		if err != nil {
			t.Errorf("delete the test's topics: %v", err)
		}
	})
}
