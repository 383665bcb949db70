package lessons

import (
	"regexp"
	"slices"
	"strings"
)

// failurePrefix begins the output of a command that failed.
const failurePrefix = "error: "

// Claims are lines that some commands must print, in any order. Spaces count as one,
// "..." stands for any text, and "not " in front says that no such line may be printed.
type Claims []string

// Unmet returns the claims that do not hold. A failure that no claim expects counts as one more.
func (c Claims) Unmet(outcomes []Outcome) (unmet []string) {
	var lines []string
	for _, outcome := range outcomes {
		for line := range strings.Lines(outcome.Output) {
			lines = append(lines, strings.Join(strings.Fields(line), " "))
		}
	}
	unclaimed := slices.Clone(lines)
	for _, claim := range c {
		if forbidden, ok := strings.CutPrefix(claim, "not "); ok {
			if slices.ContainsFunc(lines, matcher(forbidden)) {
				unmet = append(unmet, claim)
			}
		} else if i := slices.IndexFunc(unclaimed, matcher(claim)); i >= 0 {
			unclaimed = slices.Delete(unclaimed, i, i+1)
		} else {
			unmet = append(unmet, claim)
		}
	}
	if slices.ContainsFunc(unclaimed, matcher(failurePrefix+"...")) {
		unmet = append(unmet, "not "+failurePrefix+"...")
	}
	return unmet
}

func matcher(claim string) func(line string) bool {
	pattern := regexp.QuoteMeta(strings.Join(strings.Fields(claim), " "))
	return regexp.MustCompile("^" + strings.ReplaceAll(pattern, `\.\.\.`, ".*") + "$").MatchString
}
