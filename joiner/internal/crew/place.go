package crew

import (
	"cmp"
	"slices"
)

// Member is an instance, as it described itself when the roster was made.
type Member struct {
	ID, Name string
	// Queries are those that it was given in its last roster, and Generation is that roster's.
	Queries    []string
	Generation int32
}

// Roster is the instances that are alive. All of them get the same one.
type Roster []Member

// Has reports whether the member with this ID is alive.
func (r Roster) Has(id string) bool {
	return slices.ContainsFunc(r, func(m Member) bool { return m.ID == id })
}

// Place returns the member that runs each query. The queries of a unit stay together. A unit
// stays where it is, unless moving it makes the numbers of queries more even.
func (r Roster) Place(units [][]string) map[string]Member {
	placed := map[string]Member{}
	if len(r) == 0 {
		return placed
	}
	owners, loads := make([]int, len(units)), make([]int, len(r))
	lightest := func() int { return slices.Index(loads, slices.Min(loads)) }
	claims := r.claims()
	for i, unit := range units {
		owners[i] = -1
		if at := slices.IndexFunc(unit, func(id string) bool { _, ok := claims[id]; return ok }); at >= 0 {
			owners[i] = claims[unit[at]]
			loads[owners[i]] += len(unit)
		}
	}
	for i, unit := range units {
		if owners[i] < 0 {
			owners[i] = lightest()
			loads[owners[i]] += len(unit)
		}
	}
	for {
		move, to := -1, lightest()
		for i, unit := range units { // the newest unit of the busiest member, since it has least state
			if loads[to]+len(unit) < loads[owners[i]] && (move < 0 || loads[owners[i]] >= loads[owners[move]]) {
				move = i
			}
		}
		if move < 0 {
			break
		}
		loads[owners[move]] -= len(units[move])
		loads[to] += len(units[move])
		owners[move] = to
	}
	for i, unit := range units {
		for _, id := range unit {
			placed[id] = r[owners[i]]
		}
	}
	return placed
}

// claims returns the index of the member that has each query. One that has been away gives way to its successor.
func (r Roster) claims() map[string]int {
	claims := map[string]int{}
	for i, member := range r {
		for _, id := range member.Queries {
			if rival, contested := claims[id]; !contested || r[rival].Generation < member.Generation {
				claims[id] = i
			}
		}
	}
	return claims
}

func (r Roster) sorted() Roster {
	return slices.SortedFunc(slices.Values(r), func(a, b Member) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
}
