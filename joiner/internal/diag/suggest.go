package diag

import "strings"

const (
	maxListed     = 8  // candidates that a hint lists when none is close
	maxTypoLength = 64 // longer names are not compared letter by letter
)

// Suggest sets the hint to the candidate that name is most likely a misspelling of, and returns e.
// If none is close, a hint that is already set stays; otherwise a short list of candidates is given whole.
func (e *Error) Suggest(name string, candidates []string) *Error {
	best, ok := Closest(name, candidates)
	if !ok {
		best, ok = withPart(name, candidates)
	}
	switch {
	case ok && strings.EqualFold(best, name) && best != strings.ToUpper(best):
		return e.Hint("did you mean `%s`? A name keeps its case only in backticks", best)
	case ok:
		return e.Hint("did you mean %s?", best)
	case e.Advice == "" && len(candidates) > 0 && len(candidates) <= maxListed:
		return e.Hint("choose from %s", strings.Join(candidates, ", "))
	}
	return e
}

// Closest returns the candidate nearest to name, ignoring case, if it is near enough to be a typing error.
func Closest(name string, candidates []string) (best string, ok bool) {
	typed := []rune(strings.ToUpper(name))
	if len(typed) > maxTypoLength {
		return "", false
	}
	limit := min((len(typed)+1)/3, 3) + 1
	for _, candidate := range candidates {
		if candidate == name {
			continue
		}
		if d := editDistance(typed, []rune(strings.ToUpper(candidate))); d < limit {
			best, limit, ok = candidate, d, true
		}
	}
	return best, ok
}

// withPart returns the first candidate that is name with more words around it, as USER_ID is for USER.
func withPart(name string, candidates []string) (string, bool) {
	part := "_" + strings.ToUpper(name) + "_"
	for _, candidate := range candidates {
		if candidate != name && strings.Contains("_"+strings.ToUpper(candidate)+"_", part) {
			return candidate, true
		}
	}
	return "", false
}

// editDistance counts the insertions, deletions, replacements and swaps of neighbours that turn a into b.
func editDistance(a, b []rune) int {
	older, previous, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range current {
		current[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, current = previous, current, older
		current[0] = i
		for j := 1; j <= len(b); j++ {
			replace := previous[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			current[j] = min(replace, previous[j]+1, current[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				current[j] = min(current[j], older[j-2]+1)
			}
		}
	}
	return current[len(b)]
}
