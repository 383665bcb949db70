package jsonrow

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/brooklet-dev/brooklet/storage/row"
)

func TestAKnownFrameAcceptsOnlyValidValues(t *testing.T) {
	const alphabet = `""0011-.eE+\a ` + "\n"
	r, m := rand.New(rand.NewPCG(1, 1)), newMembers([]row.Field{{Name: "A"}})
	for range 100_000 {
		m.find([]byte(`{"A":1}`))
		text := []byte(`{"A":`)
		for range r.IntN(6) {
			text = append(text, alphabet[r.IntN(len(alphabet))])
		}
		text = append(text, '}')
		var want struct{ A json.RawMessage }
		valid := json.Unmarshal(text, &want) == nil
		if found, ok := m.find(text); ok != valid || ok && string(found[0].text) != string(want.A) {
			t.Fatalf("%q gives %q, %v", text, found[0].text, ok)
		}
	}
}
