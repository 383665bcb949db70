package disk

import (
	"maps"
	"slices"
)

// Group is what kfake does not log of a group.
type Group struct {
	Name    string            `json:"name"`
	Configs map[string]string `json:"configs,omitempty"`
	Starts  []ShareStart      `json:"starts,omitempty"`
}

// ShareStart is the offset before which a share group has finished with a partition.
type ShareStart struct {
	Topic     topicID `json:"topic"`
	Partition int32   `json:"partition"`
	Offset    int64   `json:"offset"`
}

// Groups returns the noted groups by name.
func (s *Store) Groups() map[string]Group {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.groups)
}

// ChangeGroup notes a group if change makes it differ. One call runs at a time.
func (s *Store) ChangeGroup(name string, change func(*Group)) error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	old := s.groups[name]
	s.mu.Unlock()
	g := Group{name, make(map[string]string), old.Starts}
	maps.Copy(g.Configs, old.Configs)
	if change(&g); maps.Equal(g.Configs, old.Configs) && slices.Equal(g.Starts, old.Starts) {
		return nil
	}
	return s.write(note{Group: &g}, false)
}
