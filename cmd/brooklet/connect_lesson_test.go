package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/brooklet-dev/brooklet/storage/testenv"
)

type changeRecord struct {
	Topic      string
	Key, Value any
}

// checkLesson makes the changes of the lesson on change data in the real database, and compares the records.
func (s *connectStack) checkLesson() {
	var lesson struct {
		Connector map[string]string
		Changes   []struct {
			Name, SQL string
			Records   []changeRecord
		}
	}
	text, err := os.ReadFile(filepath.Join(testenv.Root(s), "appliance", "lessons", "texts", "debezium.json"))
	if err != nil || json.Unmarshal(text, &lesson) != nil || len(lesson.Changes) == 0 {
		s.Fatalf("the lesson's records cannot be read: %v", err)
	}
	settings := fmt.Sprintf("'database.hostname'='127.0.0.1', 'database.port'='%s', 'database.user'='shop', 'slot.name'='lesson'", s.postgres)
	for name, value := range lesson.Connector {
		settings += fmt.Sprintf(", '%s'='%s'", name, value)
	}
	database := lesson.Connector["database.dbname"]
	s.psql("CREATE DATABASE " + database + ";")
	var rows []changeRecord
	for i, change := range lesson.Changes {
		if s.psql(`\connect ` + database + "\n" + change.SQL); i == 0 {
			s.sql(fmt.Sprintf("CREATE SOURCE CONNECTOR `%s` WITH (%s);", lesson.Connector["name"], settings))
		}
		last := len(change.Records) - 1
		rows = append(rows, change.Records[:last]...)
		want := append(slices.Clone(rows), change.Records[last])
		s.eventually("the lesson's "+change.Name, func() error {
			offsets := slices.DeleteFunc(s.records("connect-offsets"), func(r changeRecord) bool { return !cmp.Equal(r.Key, change.Records[last].Key) })
			got := append(s.records(rows[0].Topic), offsets[max(len(offsets)-1, 0):]...)
			if diff := cmp.Diff(steady(want), steady(got)); diff != "" {
				return fmt.Errorf("(-lesson +worker)\n%s", diff)
			}
			return nil
		})
	}
}

func (s *connectStack) records(topic string) (records []changeRecord) {
	output, _ := pipe("", "kcat", "-C", "-e", "-q", "-Z", "-b", "127.0.0.1:"+s.kafka, "-t", topic, "-f", `{"Topic":"%t","Key":%k,"Value":%s}\n`)
	for line := range strings.Lines(output) {
		var record changeRecord
		if json.Unmarshal([]byte(strings.Replace(line, ":NULL}", ":null}", 1)), &record) == nil {
			records = append(records, record)
		}
	}
	return records
}

// steady blanks the times and log positions, which differ in each run. Whether an offset has a
// last commit yet depends on timing too.
func steady(records []changeRecord) string {
	text, _ := json.MarshalIndent(records, "", " ")
	text = regexp.MustCompile(`\n *"lsn_commit": .*`).ReplaceAll(text, nil)
	return regexp.MustCompile(`"(ts_\w+|lsn|lsn_proc|txId|sequence)": .*`).ReplaceAllString(string(text), "$1")
}
