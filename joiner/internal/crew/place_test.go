package crew_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/brooklet-dev/brooklet/joiner/internal/crew"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

func init() { testenv.SeedRapid() }

func owners(placed map[string]crew.Member) map[string]string {
	ids := map[string]string{}
	for query, member := range placed {
		ids[query] = member.ID
	}
	return ids
}

// claimed returns the roster of the next generation, in which each member claims what it was given.
func claimed(roster crew.Roster, placed map[string]string) (next crew.Roster) {
	for _, member := range roster {
		member.Queries = slices.DeleteFunc(slices.Collect(maps.Keys(placed)), func(query string) bool { return placed[query] != member.ID })
		next = append(next, member)
	}
	return next
}

func TestPlacementIsEvenAndMovesNoMoreThanItMust(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var roster crew.Roster
		for i := range rapid.IntRange(2, 6).Draw(t, "members") {
			roster = append(roster, crew.Member{ID: fmt.Sprint(i)})
		}
		var units [][]string
		for i := range rapid.IntRange(0, 30).Draw(t, "queries") {
			units = append(units, []string{fmt.Sprint(i)})
		}
		before := owners(roster.Place(units))
		roster = claimed(roster, before)
		moved := func(roster crew.Roster, units [][]string) (count int) {
			after := owners(roster.Place(units))
			var loads []int
			for _, member := range claimed(roster, after) {
				loads = append(loads, len(member.Queries))
			}
			if len(after) != len(units) || slices.Max(loads)-slices.Min(loads) > 1 {
				t.Fatalf("%d queries are spread as %v", len(units), loads)
			}
			for query, owner := range before {
				if after[query] != owner {
					count++
				}
			}
			return count
		}
		got := []int{moved(roster, append(units, []string{"new"})), moved(roster[1:], units), moved(append(roster, crew.Member{ID: "new"}), units)}
		if want := []int{0, len(roster[0].Queries), len(units) / (len(roster) + 1)}; !slices.Equal(got, want) {
			t.Fatalf("a new query, a lost member and a new member moved %v queries, want %v", got, want)
		}
	})
}

func TestAUnitStaysWholeAndAMemberThatWasAwayGivesWay(t *testing.T) {
	roster := crew.Roster{
		{ID: "away", Queries: []string{"feeder", "join"}, Generation: 1},
		{ID: "stayed", Queries: []string{"feeder", "join", "other"}, Generation: 2},
	}
	got := owners(roster.Place([][]string{{"feeder", "join"}, {"other"}}))
	if want := map[string]string{"feeder": "stayed", "join": "stayed", "other": "away"}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
