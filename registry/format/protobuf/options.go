package protobuf

import (
	"slices"
	"strings"
)

// option is an option, or a member of an option's value.
type option struct {
	name  string // with its parentheses or brackets
	value optionValue
}

// optionValue is a literal, a list or a message.
type optionValue struct {
	shape   shape
	text    string
	items   []optionValue
	members []option
}

type shape uint8

const (
	bareShape shape = iota // a number, a boolean or an enum value
	stringShape
	listShape
	messageShape
)

// findOption returns the value of the named option, or the zero value.
func findOption(options []option, name string) optionValue {
	for _, o := range options {
		if o.name == name {
			return o.value
		}
	}
	return optionValue{}
}

// elements returns a list's items. Any other value is a list of one.
func (v optionValue) elements() []optionValue {
	if v.shape == listShape {
		return v.items
	}
	return []optionValue{v}
}

// mergeRepeats turns members that share a name into one member with a list.
func mergeRepeats(members []option) []option {
	var merged []option
	places := map[string]int{}
	for _, m := range members {
		i, repeated := places[m.name]
		if !repeated {
			places[m.name] = len(merged)
			m.value.items = slices.Clip(m.value.items) // appending must not touch the original
			merged = append(merged, m)
			continue
		}
		merged[i].value = optionValue{shape: listShape, items: append(merged[i].value.elements(), m.value.elements()...)}
	}
	return merged
}

// folded returns options in one spelling: those that set a part of another, as
// (a).b = 1 does, become the one option (a) = {b: 1}, and no name begins with a dot.
func folded(options []option) []option {
	var out []option
	parts, places := map[string][]option{}, map[string]int{}
	for _, o := range options {
		name, part := cutOptionName(strings.Replace(o.name, "(.", "(", 1))
		if part == "" {
			out = append(out, option{name, o.value})
			continue
		}
		if parts[name] == nil {
			places[name] = len(out)
			out = append(out, option{name: name})
		}
		parts[name] = append(parts[name], option{part, o.value})
	}
	if len(places) == 0 {
		return out
	}
	brackets := strings.NewReplacer("(", "[", ")", "]") // how a value names an extension
	for name, i := range places {
		members := mergeRepeats(folded(parts[name]))
		for j := range members {
			members[j].name = brackets.Replace(members[j].name)
		}
		out[i].value = optionValue{shape: messageShape, members: members}
	}
	return out
}

// cutOptionName cuts at the first dot outside parentheses.
func cutOptionName(name string) (first, rest string) {
	if strings.HasPrefix(name, "(") {
		first, rest, _ = strings.Cut(name, ")")
		return first + ")", strings.TrimPrefix(rest, ".")
	}
	first, rest, _ = strings.Cut(name, ".")
	return first, rest
}
