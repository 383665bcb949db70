package kafka

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAJournalCountsAsFarAsTheTopicsBearItOut(t *testing.T) {
	const text = `{"Checkpoint":3,"Cuts":[[[10]]],"Ends":[0],"Producers":[1]}
{"Checkpoint":3,"Cuts":[[[15]],[[20]]],"Ends":[4],"Producers":[1]}
{"Checkpoint":3,"Producers":[2]}
{"Checkpoint":3,"Cuts":[[[30]]],"Ends":[9],"Producers":[2]}
{"Checkpoint":3,"Cuts":[[[4`
	entry := func(sinkEnd int64, producers []int64, offsets ...int64) journalEntry {
		e := journalEntry{Checkpoint: 3, Ends: []int64{sinkEnd}, Producers: producers, Cuts: []cut{}}
		for _, offset := range offsets {
			e.Cuts = append(e.Cuts, cut{{offset}})
		}
		return e
	}
	first := entry(0, []int64{1}, 10)
	for name, c := range map[string]struct {
		inputEnd, sinkEnd int64
		want              []journalEntry
	}{
		"after kill -9":       {30, 9, []journalEntry{first, entry(4, []int64{1, 2}, 15, 20), entry(9, []int64{2}, 30)}},
		"with results lost":   {30, 6, []journalEntry{first, entry(4, []int64{1, 2, 2}, 15, 20, 30)}},
		"with input lost":     {17, 9, []journalEntry{first, entry(4, []int64{1, 2}, 15)}},
		"with all of it lost": {0, 0, []journalEntry{entry(0, []int64{1})}},
	} {
		got := borneOut(parseJournal([]byte(text), 3), []int64{c.sinkEnd}, func(reached cut) bool { return reached[0][0] <= c.inputEnd })
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got)\n%s", name, diff)
		}
	}
	if entries := parseJournal([]byte(text), 4); entries != nil {
		t.Errorf("after the next checkpoint: %v", entries)
	}
}
