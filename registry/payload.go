package registry

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/sr"
)

// CheckRecord is CheckData for the subject that is named after a topic. It suits the broker's Validate.
func (r *Registry) CheckRecord(topic string, isKey bool, data []byte) error {
	if isKey {
		return r.CheckData(topic+"-key", data)
	}
	return r.CheckData(topic+"-value", data)
}

// CheckData returns why a record's key or value is not data of the subject: it must begin
// with the id or guid of one of the subject's versions, and the rest must decode with that
// schema. Null data passes, since it is a tombstone or an absent key.
func (r *Registry) CheckData(subject string, data []byte) error {
	if data == nil {
		return nil
	}
	id, guid, payload, err := new(sr.ConfluentHeader).DecodeIDOrGUID(data)
	if err != nil {
		return errors.New("it does not begin with a schema id (the byte 0, then the id in 4 bytes): write it with a Schema Registry serializer")
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	v, err := r.dataVersion(r.unalias(subject), id, guid)
	if err != nil {
		return err
	}
	parsed, err := r.parseStored(v.content)
	if err != nil {
		return err
	}
	if err := parsed.CheckPayload(payload); err != nil {
		return fmt.Errorf("it does not decode with schema %d, %s: %w", v.id, v.place(), err)
	}
	return nil
}

// dataVersion returns the version of a subject that has the guid, or if that is empty, the id.
func (s *state) dataVersion(name subjectName, id int, guid string) (*version, error) {
	var digest GUID
	if guid != "" {
		if err := digest.UnmarshalText([]byte(guid)); err != nil {
			return nil, err
		}
	}
	for name := range s.namesakes(name) {
		candidates := []*content{s.byID(name.context, id)}
		if guid != "" {
			candidates = s.byGUID(name.context, digest)
		}
		for _, c := range candidates {
			if v := s.subjects[name].holder(c); v != nil {
				return v, nil
			}
		}
	}
	if guid != "" {
		return nil, fmt.Errorf("its schema, %s, is not registered under the subject %s: register it there", guid, name)
	}
	if c := s.byID(name.context, id); c != nil {
		return nil, fmt.Errorf("its schema, id %d, belongs to the subject %s and not to %s: register it there too", id, c.anyHolder().subject.text, name)
	}
	return nil, fmt.Errorf("its schema id, %d, is not in this registry: register the schema under the subject %s, and use the id that comes back", id, name)
}
