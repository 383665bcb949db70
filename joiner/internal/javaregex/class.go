package javaregex

import (
	"errors"
	"fmt"
	"strings"
)

const anyCharacter = `[\s\S]`

// set is what may stand between the brackets of a class, or everything but that.
type set struct {
	members string
	negated bool
}

func (s set) String() string {
	if s.negated {
		return "[^" + s.members + "]"
	}
	return "[" + s.members + "]"
}

// class rewrites a class whose [ has been read. Nested classes become alternatives, and && a lookahead.
func (t *translator) class(depth int) (string, error) {
	if depth > maxNesting {
		return "", errTooDeep
	}
	negated := t.accept("^")
	var required, members string // the lookaheads so far, and the plain members of this operand
	var alternatives []string
	operand := func() string {
		if members != "" {
			alternatives = append(alternatives, set{members: members}.String())
		}
		union := strings.Join(alternatives, "|")
		members, alternatives = "", nil
		return union
	}
	for first := true; ; first = false {
		switch t.skipComments(); {
		case t.rest == "":
			return "", errors.New("a closing ] is missing")
		case !first && t.accept("]"):
			if required == "" && len(alternatives) == 0 {
				return set{members, negated}.String(), nil
			}
			last := operand()
			if last == "" {
				last = anyCharacter
			}
			if negated {
				return "(?:(?!" + required + "(?:" + last + "))" + anyCharacter + ")", nil
			}
			return "(?>" + required + "(?:" + last + "))", nil
		case t.accept("&&"):
			required += "(?=" + operand() + ")"
		case t.accept("["):
			nested, err := t.class(depth + 1)
			if err != nil {
				return "", err
			}
			alternatives = append(alternatives, nested)
		default:
			s, err := t.member()
			if err != nil {
				return "", err
			}
			if s.negated {
				alternatives = append(alternatives, s.String())
			} else {
				members += s.members
			}
		}
	}
}

// member reads a character, a range or a named set.
func (t *translator) member() (set, error) {
	if before := t.rest; t.accept(`\`) {
		if s, ok, err := t.namedSet(); ok || err != nil {
			return s, err
		}
		t.rest = before
	}
	low, err := t.classCharacter()
	if err != nil || strings.HasPrefix(t.rest, "-]") || strings.HasPrefix(t.rest, "-[") || !t.accept("-") {
		return set{members: literal(low)}, err
	}
	high, err := t.classCharacter()
	return set{members: literal(low) + "-" + literal(high)}, err
}

func (t *translator) classCharacter() (rune, error) {
	if t.accept(`\`) {
		return t.escapedCharacter()
	}
	return t.next(), nil
}

// namedSet reads what follows the backslash of \d, \p{Alpha} and the like.
func (t *translator) namedSet() (s set, ok bool, err error) {
	if t.rest == "" || strings.IndexByte("dDsSwWhHvVpP", t.rest[0]) < 0 {
		return s, false, nil
	}
	letter := t.next()
	s.negated = letter < 'a'
	name := strings.ToLower(string(letter))
	if name != "p" {
		s.members = t.shorthand(name)
		return s, true, nil
	}
	if !t.accept("{") {
		name = string(t.next())
	} else if name, err = t.upTo("}"); err != nil {
		return s, true, err
	}
	s.members, err = t.property(name)
	return s, true, err
}

func (t *translator) shorthand(letter string) string {
	switch {
	case letter == "h":
		return `\u0020\t\u00A0\u1680\u180E\u2000-\u200A\u202F\u205F\u3000`
	case letter == "v":
		return `\n-\r\u0085\u2028\u2029`
	case t.unicodeClasses:
		return `\` + letter
	case letter == "d":
		return "0-9"
	case letter == "w":
		return "0-9A-Z_a-z"
	}
	return `\u0020\t-\r`
}

// posixClass returns the members of a POSIX class in ASCII, and in all of Unicode.
func posixClass(name string) (ascii, all string) {
	switch strings.ToLower(name) {
	case "lower", "lowercase":
		return "a-z", `\p{Ll}`
	case "upper", "uppercase":
		return "A-Z", `\p{Lu}`
	case "alpha", "alphabetic", "letter":
		return "A-Za-z", `\p{L}`
	case "digit":
		return "0-9", `\p{Nd}`
	case "alnum", "letterordigit":
		return "0-9A-Za-z", `\p{L}\p{Nd}`
	case "punct", "punctuation":
		return `!-/:-@\u005B-\u0060{-~`, `\p{P}`
	case "graph":
		return "!-~", `\p{L}\p{M}\p{N}\p{P}\p{S}`
	case "print":
		return `\u0020-~`, `\p{L}\p{M}\p{N}\p{P}\p{S}\p{Zs}`
	case "blank":
		return `\u0020\t`, `\p{Zs}\t`
	case "cntrl", "control":
		return `\u0000-\u001F\u007F`, `\p{Cc}`
	case "xdigit", "hex_digit":
		return "0-9A-Fa-f", `\p{Nd}A-Fa-f`
	case "space", "whitespace", "white_space":
		return `\u0020\t-\r`, `\s`
	case "ascii":
		return `\u0000-\u007F`, `\u0000-\u007F`
	}
	return "", ""
}

func (t *translator) property(name string) (string, error) {
	bare := name
	for _, prefix := range [...]string{"Is", "java", "script=", "sc=", "general_category=", "gc="} {
		bare = strings.TrimPrefix(bare, prefix)
	}
	switch ascii, all := posixClass(bare); {
	case ascii != "" && bare == name && !t.unicodeClasses:
		return ascii, nil
	case ascii != "":
		return all, nil
	case strings.HasPrefix(name, "In") || strings.ContainsAny(bare, "=]\\"):
		return "", fmt.Errorf(`\p{%s} is not supported: name a script or a category, or write a range`, name)
	}
	return `\p{` + bare + "}", nil
}
