package fn

import (
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func urlFuncs() []Func {
	extract := func(part, doc, typ, result string, pick func(uri) row.Value) Func {
		name := "URL_EXTRACT_" + part
		return Func{
			Name:     name,
			Doc:      doc,
			Examples: []Example{{name + "('https://shop.example:8443/a%20b?q=1+2#top')", result}},
			Overloads: scalar("url STRING -> "+typ, func(a row.Row) (row.Value, error) {
				u, err := parseURI(a[0].Text())
				return pick(u), err
			}),
		}
	}
	return []Func{
		{
			Name:     "URL_ENCODE_PARAM",
			Doc:      "Encodes a string as an HTML form does.",
			Examples: []Example{{`URL_ENCODE_PARAM('a b&c~*')`, `a+b%26c%7E*`}},
			Overloads: rewriting(func(s string) string {
				return strings.ReplaceAll(strings.ReplaceAll(url.QueryEscape(s), "~", "%7E"), "%2A", "*")
			}),
		},
		{
			Name:     "URL_DECODE_PARAM",
			Doc:      "Decodes what URL_ENCODE_PARAM encodes.",
			Examples: []Example{{`URL_DECODE_PARAM('a+b%26c')`, `a b&c`}},
			Overloads: scalar("text STRING -> STRING", func(a row.Row) (row.Value, error) {
				s, err := url.QueryUnescape(a[0].Text())
				return validText([]byte(s)), err
			}),
		},
		extract("PROTOCOL", "Returns a URL's scheme, or NULL.", "STRING", "https", func(u uri) row.Value { return u.scheme }),
		extract("HOST", "Returns a URL's host, or NULL.", "STRING", "shop.example", func(u uri) row.Value { return u.host }),
		extract("PORT", "Returns a URL's port, or NULL if none is written.", "INT", "8443", func(u uri) row.Value { return u.port }),
		extract("PATH", "Returns a URL's path, decoded.", "STRING", "/a b", func(u uri) row.Value { return percentDecoded(u.path) }),
		extract("QUERY", "Returns a URL's query, decoded, or NULL.", "STRING", "q=1+2", func(u uri) row.Value { return percentDecoded(u.query) }),
		extract("FRAGMENT", "Returns a URL's fragment, decoded, or NULL.", "STRING", "top", func(u uri) row.Value { return percentDecoded(u.fragment) }),
		{
			Name:      "URL_EXTRACT_PARAMETER",
			Doc:       "Returns the value of the first parameter of that name in the decoded query, or NULL.",
			Examples:  []Example{{`URL_EXTRACT_PARAMETER('/find?q=tea&page=2', 'page')`, `2`}},
			Overloads: scalar("url STRING, name STRING -> STRING", parameter),
		},
	}
}

func parameter(a row.Row) (row.Value, error) {
	u, err := parseURI(a[0].Text())
	if u.query.IsNull() {
		return row.Value{}, err
	}
	for pair := range strings.SplitSeq(percentDecoded(u.query).Text(), "&") {
		if name, v, _ := strings.Cut(pair, "="); name == a[1].Text() {
			return text(v)
		}
	}
	return null()
}

func percentDecoded(v row.Value) row.Value {
	if !strings.Contains(v.Text(), "%") {
		return v
	}
	s, _ := url.PathUnescape(v.Text()) // parseURI has checked the escapes
	return validText([]byte(s))
}

// uri holds the parts of a URI as written. One that is absent is NULL.
type uri struct{ scheme, host, port, path, query, fragment row.Value }

// parseURI follows RFC 2396 as Java does, which refuses more than net/url and finds fewer hosts.
func parseURI(s string) (u uri, err error) {
	bad := func(why string) (uri, error) { return uri{}, fmt.Errorf("%s is not a URL: %s", value.Quote(s), why) }
	rest, fragment, hasFragment := strings.Cut(s, "#")
	if _, err := url.PathUnescape(s); err != nil {
		return bad("% must be followed by two hex digits")
	}
	if strings.ContainsFunc(s, forbiddenInURI) || strings.Contains(fragment, "#") {
		return bad("it has a character that must be percent-encoded")
	}
	if hasFragment {
		u.fragment = row.NewString(fragment)
	}
	if i := strings.IndexAny(rest, ":/?"); i >= 0 && rest[i] == ':' {
		if i == 0 || !consistsOf(rest[:i], "+-.") || !unicode.IsLetter(rune(rest[0])) || i == len(rest)-1 {
			return bad("a scheme is letters, digits and + - . before a colon, and something follows it")
		}
		if u.scheme, rest = row.NewString(rest[:i]), rest[i+1:]; rest[0] != '/' {
			return u, nil // such as mailto:, which has no further parts
		}
	}
	path, query, hasQuery := strings.Cut(rest, "?")
	if hasQuery {
		u.query = row.NewString(query)
	}
	if after, ok := strings.CutPrefix(path, "//"); ok {
		authority, _, _ := strings.Cut(after, "/")
		path = after[len(authority):]
		u.host, u.port = parseAuthority(authority)
		if u.host.IsNull() && strings.ContainsAny(authority, "[]") || after == "" && !hasQuery && !hasFragment {
			return bad("// must be followed by a host")
		}
	}
	if strings.ContainsAny(path, "[]") {
		return bad("brackets in a path must be percent-encoded")
	}
	u.path = row.NewString(path)
	return u, nil
}

func forbiddenInURI(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Z, r) || strings.ContainsRune("\"<>\\^`{|}", r)
}

// consistsOf reports whether s has only ASCII letters, digits and those of also.
func consistsOf(s, also string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune(also, r) })
}

// parseAuthority returns NULLs unless all of it reads as [user@]host[:port].
func parseAuthority(s string) (host, port row.Value) {
	if user, rest, ok := strings.Cut(s, "@"); ok && !strings.ContainsAny(user, "[]") {
		s = rest
	}
	if i := strings.LastIndexAny(s, ":]"); i >= 0 && s[i] == ':' {
		n, err := strconv.ParseUint(s[i+1:], 10, 31)
		if err == nil {
			port = row.NewInt(int32(n))
		} else if i < len(s)-1 {
			return row.Value{}, row.Value{}
		}
		s = s[:i]
	}
	if !isHost(s) {
		return row.Value{}, row.Value{}
	}
	return row.NewString(s), port
}

func isHost(s string) bool {
	if inner, ok := strings.CutPrefix(s, "["); ok {
		inner, ok = strings.CutSuffix(inner, "]")
		address, err := netip.ParseAddr(inner)
		return ok && err == nil && address.Is6()
	}
	labels := strings.Split(strings.TrimSuffix(s, "."), ".")
	octets := 0
	for _, label := range labels {
		if label == "" || !consistsOf(label, "-") || label[0] == '-' || label[len(label)-1] == '-' {
			return false
		}
		if _, err := strconv.ParseUint(label, 10, 8); err == nil {
			octets++
		}
	}
	isAddress := len(labels) == 4 && octets == 4 && !strings.HasSuffix(s, ".")
	return isAddress || len(labels) == 1 || unicode.IsLetter(rune(labels[len(labels)-1][0]))
}
