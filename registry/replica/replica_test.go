package replica

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/storage"
	"github.com/brooklet-dev/brooklet/storage/retry"
)

func TestFollowerForwardsAndReadsWhatWasWritten(t *testing.T) {
	onEachKafka(t, func(s site) {
		follower := s.join(Config{Settings: Settings{Ineligible: true}})
		follower.expect("POST", "/subjects/a/versions", body("A"), `500 {"error_code":50004`)
		leader := s.join(Config{})
		follower.await(func(now standing) bool { return now.leader == leader.url })

		follower.expect("POST", "/subjects/a%2Fb/versions", body("A"), `"id":1`)
		follower.expect("GET", "/subjects", "", `["a/b"]`)
		follower.expect("POST", "/subjects/a%2Fb/versions", body("B"), `409 {"error_code":40901`)
		follower.expect("PUT", "/config/a%2Fb", `{"compatibility":"NONE"}`, `200`)
		leader.expect("GET", "/config/a%2Fb", "", `NONE`)
		follower.expect("DELETE", "/subjects/none", "", `404 {"error_code":40401`)

		ctx, schemas := s.Context(), follower.Schemas()
		for n := range 10 {
			name := fmt.Sprint("R", n)
			id := must(leader.Schemas().RegisterSchema(ctx, name, sr.Schema{Schema: record(name)}, -1, -1))
			if found, err := schemas.SchemaByID(ctx, id); err != nil || found.Schema != record(name) {
				s.Fatalf("schema %d on the follower: %v, %v", id, found, err)
			}
		}
		if id := must(schemas.RegisterSchema(ctx, "c", sr.Schema{Schema: record("C")}, -1, -1)); id != 12 {
			s.Errorf("the follower's own registration has id %d", id)
		}
		if entry := must(follower.Register(ctx, "d", registry.Schema{Text: record("D")})); entry.ID != 13 || entry.Version != 1 {
			s.Errorf("got %+v", entry)
		}
		if versions := must(schemas.DeleteSubject(ctx, "c", sr.SoftDelete)); !slices.Equal(versions, []int{1}) {
			s.Errorf("deleted %v", versions)
		}
		if _, err := schemas.DeleteSubject(ctx, "none", sr.SoftDelete); !errors.As(err, new(*sr.ResponseError)) {
			s.Errorf("a refusal came as %T", err)
		}
	})
}

func TestNextLeaderGoesOn(t *testing.T) {
	onEachKafka(t, func(s site) {
		first := s.join(Config{Settings: Settings{Sticky: true}})
		second := s.join(Config{Settings: Settings{Sticky: true}})
		if leader, _ := second.Leader(); leader != first.url {
			s.Errorf("a sticky leader gave way to %s", leader)
		}
		second.expect("POST", "/subjects/a/versions", body("A"), `"id":1`)
		first.Close()
		second.expect("POST", "/subjects/b/versions", body("B"), `"id":2`)
	})
}

// The two are in different groups, so each believes that it leads, as a paused leader does when it wakes.
func TestDeposedLeaderCannotWrite(t *testing.T) {
	onEachKafka(t, func(s site) {
		old := s.join(Config{})
		stale := old.await(func(now standing) bool { return now.term != nil }).term
		successor := s.join(Config{Settings: Settings{Group: s.topic}})
		successor.expect("POST", "/subjects/a/versions", body("A"), `"id":1`)

		before := s.end()
		err := stale.write([]registry.Record{{Key: []byte(`{"keytype":"MODE","magic":0}`), Value: []byte(`{"mode":"READONLY"}`)}})
		if !errors.Is(err, kerr.ProducerFenced) && !errors.Is(err, kerr.InvalidProducerEpoch) {
			s.Errorf("the old leader's write, at offset %d: %v", before, err)
		}
		old.expect("POST", "/subjects/b/versions", body("B"), `"id":2`)
		successor.expect("POST", "/subjects/c/versions", body("C"), `"id":3`)
		successor.expect("GET", "/mode", "", "READWRITE")
	})
}

func TestEqualAddressesAreNamed(t *testing.T) {
	onEachKafka(t, func(s site) {
		first, twin := s.join(Config{}), s.open(Config{})
		if err := twin.Join(first.url); err == nil || !strings.Contains(err.Error(), "SCHEMA_REGISTRY_HOST_NAME") {
			s.Errorf("got %v", err)
		}
		twin.Close()
		first.await(func(now standing) bool { return now.term != nil })
	})
}

func TestChoice(t *testing.T) {
	member := func(id, rest string) kmsg.JoinGroupResponseMember {
		return kmsg.JoinGroupResponseMember{MemberID: id, ProtocolMetadata: []byte(`{"host":"h","scheme":"http","version":1,` + rest + `}`)}
	}
	members := []kmsg.JoinGroupResponseMember{
		member("led", `"port":9,"master_eligibility":true,"leader":true`), member("first", `"port":10,"master_eligibility":true`), member("unfit", `"port":1`),
	}
	const want = `{"error":0,"master":"first","master_identity":{"host":"h","port":10,"master_eligibility":true,"scheme":"http","version":1,"leader":false},"version":1}`
	if got := string(registry.CompactJSON(choose(members, false))); got != want {
		t.Errorf("got %s", got)
	}
	if got := choose(members, true).Member; got != "led" {
		t.Errorf("sticky chose %s", got)
	}
	if got := string(registry.CompactJSON(choose(members[2:], false))); got != `{"error":0,"version":1}` {
		t.Errorf("with nobody eligible: %s", got)
	}
}

func (s site) produceVersion(subject string, id int, name string) {
	s.produce(fmt.Sprintf(`{"keytype":"SCHEMA","subject":%q,"version":1,"magic":1}`, subject),
		fmt.Sprintf(`{"subject":%q,"version":1,"id":%d,"md5":null,"schema":%q,"deleted":false,"offset":9,"ts":9}`, subject, id, record(name)))
}

func TestGuestReadsAnotherRegistrysTopic(t *testing.T) {
	onEachKafka(t, func(s site) {
		must(s.admin.CreateTopic(s.Context(), 1, 1, map[string]*string{"cleanup.policy": new("compact")}, s.topic))
		s.produce(noopKey, "", "not JSON", "{", `{"keytype":"ASSOC","magic":0}`, `{"guid":"g"}`,
			`{"keytype":"CONFIG","subject":null,"magic":0}`, `{"compatibilityLevel":"FULL"}`)
		s.produceVersion("a", 7, "A")
		s.produceVersion("clash", 7, "Other")
		s.produceVersion("gone", 8, "Gone")
		s.produce(`{"keytype":"DELETE_SUBJECT","subject":"gone","magic":0}`, `{"subject":"gone","version":1}`)
		guest, written := s.join(Config{}), s.end()

		guest.expect("GET", "/subjects", "", `["a"]`)
		guest.expect("GET", "/config", "", `FULL`)
		guest.expect("POST", "/subjects/a/versions", body("A"), `"id":7`)
		guest.expect("POST", "/subjects/b/versions", body("B"), `--registry-group`)
		guest.expect("DELETE", "/subjects/a", "", `422`)
		if groups := must(s.admin.ListGroups(s.Context())).Groups(); s.end() != written || slices.Contains(groups, guest.Group()) {
			s.Errorf("the guest left traces: %d records after %d, groups %v", s.end(), written, groups)
		}

		told := s.join(Config{Settings: Settings{Group: s.topic}})
		told.expect("POST", "/subjects/b/versions", body("B"), `"id":9`)
		guest.expect("GET", "/schemas/ids/9", "", `200`)
		if group := must(s.admin.DescribeGroups(s.Context(), s.topic))[s.topic]; group.ProtocolType != "sr" || group.Protocol != "v0" {
			s.Errorf("the group speaks %s %s", group.ProtocolType, group.Protocol)
		}
	})
}

func TestLeaderGivesWayToAnotherRegistry(t *testing.T) {
	onEachKafka(t, func(s site) {
		leader := s.join(Config{})
		s.produce(noopKey, "")
		leader.await(func(now standing) bool { return now.refusal != nil })
		leader.expect("POST", "/subjects/a/versions", body("A"), `another registry's`)
	})
}

func TestUnfitTopics(t *testing.T) {
	onEachKafka(t, func(s site) {
		for partitions, want := range map[int32]string{1: "cleanup.policy is delete", 2: "it has 2 partitions"} {
			s.topic += "x"
			must(s.admin.CreateTopic(s.Context(), partitions, 1, nil, s.topic))
			if _, err := Open(s.config(Config{})); err == nil || !strings.Contains(err.Error(), want) {
				s.Errorf("got %v, want %s", err, want)
			}
			must(s.admin.DeleteTopics(s.Context(), s.topic))
		}
	})
}

// Compaction leaves only the tombstone of a version that was deleted for good.
func TestTombstoneKeepsItsIDTaken(t *testing.T) {
	onEachKafka(t, func(s site) {
		first := s.join(Config{})
		first.expect("POST", "/subjects/a/versions", body("A"), `"id":1`)
		first.expect("DELETE", "/subjects/a", "", `200`)
		first.expect("DELETE", "/subjects/a?permanent=true", "", `200`)
		records := must(first.Registry().Records(s.Context(), 0))
		first.Close()

		s.topic += "-compacted"
		defer s.admin.DeleteTopics(context.Background(), s.topic)
		second := s.join(Config{})
		records = slices.DeleteFunc(records, func(r registry.Record) bool { return r.Value != nil })
		must(0, sharedLog{second.Replica}.Append(records))
		second.Registry().CatchUp()
		second.expect("POST", "/subjects/b/versions", body("B"), `"id":2`)
	})
}

func TestTopicIsTheTruth(t *testing.T) {
	onEachKafka(t, func(s site) {
		db := must(storage.OpenDB(filepath.Join(s.TempDir(), "registry.db"), nil))
		s.Cleanup(func() { db.Close() })
		kept := Config{Registry: registry.Options{DB: db}}
		first := s.join(kept)
		first.expect("POST", "/subjects/a/versions", body("A"), `"id":1`)
		first.Close()
		if saved := first.topic.copy.load(s.end(), time.Hour); len(saved) != 2 {
			s.Errorf("the copy holds %d records", len(saved))
		}
		other := s.join(Config{})
		other.expect("POST", "/subjects/b/versions", body("B"), `"id":2`)
		other.Close()
		again := s.open(kept)
		again.expect("GET", "/subjects", "", `["a","b"]`)

		must(s.admin.DeleteTopics(s.Context(), s.topic))
		// A broker hears of a deletion a moment after the controller has confirmed it.
		must(0, retry.Kafka(s.Context(), retryPause, func() error {
			if _, err := again.topic.describe(s.Context()); !errors.Is(err, kerr.UnknownTopicOrPartition) {
				return kerr.LeaderNotAvailable
			}
			return nil
		}))
		s.open(Config{})
		if now := must(again.topic.read.Await(s.Context(), func(p progress) bool { return p.failure != nil })); !errors.Is(now.failure, errReplaced) {
			s.Errorf("got %v", now.failure)
		}
		again.Close()
		s.open(kept).expect("GET", "/subjects", "", `200 []`)
		if saved := first.topic.copy.load(99, time.Nanosecond); len(saved) != 0 {
			s.Errorf("a copy older than the tombstones gave %d records", len(saved))
		}
	})
}
