package disk

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/brooklet-dev/brooklet/storage"
	"github.com/brooklet-dev/brooklet/storage/lists"
)

// repair leaves kfake's files as after a clean stop. Its steps are ordered so that, if it
// is cut short, the next run comes to the same decisions; the journal is cleared last.
func (s *Store) repair() error {
	if err := s.checkFormat(); err != nil {
		return err
	}
	if err := s.undoCompaction(); err != nil {
		return err
	}
	topics, err := s.repairTopics()
	if err != nil {
		return err
	}
	var partitions []*partitionLog
	for _, t := range topics {
		for partition := range t.Partitions {
			p, err := s.readPartition(t, partition)
			if err != nil {
				return err
			}
			partitions = append(partitions, p)
		}
	}
	producers, err := s.readProducers(partitions)
	if err != nil {
		return err
	}
	committed, err := s.endTransactions(producers, partitions)
	if err != nil {
		return err
	}
	if err := s.repairGroups(topics, committed); err != nil {
		return err
	}
	if err := s.writeProducers(producers); err != nil {
		return err
	}
	list := sequenceList{Version: kfakeFormat}
	for _, p := range partitions {
		if err := p.writeSnapshot(); err != nil {
			return err
		}
		for _, w := range p.sequences.Windows {
			w.Topic, w.Partition = p.topic, p.partition
			list.Windows = append(list.Windows, w)
		}
	}
	return os.WriteFile(s.path(sequencesFile), encodeJSON(list), 0o600)
}

func (s *Store) checkFormat() error {
	var m meta
	found, err := s.readJSON(metaFile, &m)
	switch {
	case err != nil:
		return err
	case !found:
		return s.replace(metaFile, encodeJSON(meta{kfakeFormat, NewClusterID()}))
	case m.Version != kfakeFormat:
		return fmt.Errorf("%s has format %d, but this brooklet reads format %d: upgrade brooklet, or choose another directory with --data", s.path(metaFile), m.Version, kfakeFormat)
	}
	return nil
}

// repairTopics completes a deletion that was cut short, and returns the topics.
func (s *Store) repairTopics() ([]storedTopic, error) {
	var list topicList
	found, err := s.readJSON(topicsFile, &list)
	if err != nil {
		return nil, err
	}
	if !found {
		// Records without their topic would turn up in the next topic of that name.
		if dirs, err := os.ReadDir(s.path(partitionsDir)); err != nil || len(dirs) > 0 {
			return nil, cmp.Or(err, storage.Damaged(s.path(topicsFile), "it is missing, but there are records"))
		}
	}
	deleting := s.deleting
	s.deleting = nil
	isDeleted := func(t storedTopic) bool { return deleting[t.ID] }
	deleted := lists.Filter(list.Topics, isDeleted)
	if len(deleted) == 0 {
		return list.Topics, nil
	}
	for _, t := range deleted {
		for partition := range t.Partitions {
			err = errors.Join(err, os.RemoveAll(s.path(partitionsDir, partitionDir(t.Name, partition))))
		}
	}
	list.Topics = slices.DeleteFunc(list.Topics, isDeleted)
	return list.Topics, cmp.Or(err, s.replace(topicsFile, encodeJSON(list)))
}

// repairGroups rewrites groups.log with the latest offsets, among them those of commits that
// repair completed. A group without offsets has nothing to keep, and may have been deleted.
func (s *Store) repairGroups(topics []storedTopic, committed []Offset) error {
	entries, err := readLog[groupEntry](s, groupsFile)
	if err != nil {
		return err
	}
	for _, offset := range committed {
		entries = append(entries, groupEntry{Type: "commit", Offset: offset, CommittedAt: time.Now().UnixMilli()})
	}
	exists := make(map[string]bool, len(topics))
	for _, t := range topics {
		exists[t.Name] = true
	}
	commits, groups := make(map[Offset]groupEntry), make(map[string]groupEntry)
	for _, entry := range entries {
		switch key := (Offset{Group: entry.Group, Topic: entry.Topic, Partition: entry.Partition}); entry.Type {
		case "commit":
			commits[key] = entry
		case "delete":
			delete(commits, key)
		case "meta", "meta848":
			groups[entry.Group] = entry
		}
	}
	var log []byte
	for _, commit := range commits {
		if !exists[commit.Topic] {
			continue
		}
		if group, ok := groups[commit.Group]; ok {
			log = appendEntry(log, group)
			delete(groups, commit.Group)
		}
		log = appendEntry(log, commit)
	}
	return s.replace(groupsFile, log)
}
