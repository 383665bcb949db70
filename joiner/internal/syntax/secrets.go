package syntax

import (
	"regexp"
	"strings"
	"sync"
)

var secretPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`(?i)passw|passphrase|pwd|secret|credential|token|jaas|user.?info|authorization|(api|access|private|store|ssl|account).?key|://[^/\s]*:[^/\s]*@`)
})

// LooksSecret reports whether text names a secret, or holds one as a URL can.
func LooksSecret(text string) bool { return secretPattern().MatchString(text) }

// Mask returns SQL with asterisks in place of the secret settings of its connectors, and
// those settings. Every position stays as it is, and the SQL need not parse.
func Mask(text string) (masked string, secrets []string) {
	var out []byte
	var inConnector bool
	var name string // the setting whose value comes next
	for t := scan(text, 0); t.kind != endToken; t = scan(text, t.End) {
		switch {
		case t.is("CONNECTOR"), t.is(";"):
			inConnector, name = !t.is(";"), ""
		case !inConnector, t.is("="):
		case t.is(","), t.is("("):
			name = ""
		case name == "":
			name = t.text
		case t.kind != symbolToken && (LooksSecret(name) || LooksSecret(text[t.Start:t.End])):
			if out == nil {
				out = []byte(text)
			}
			for i := t.Start; i < t.End; i++ {
				if edge := i == t.Start || i == t.End-1; out[i] != '\n' && !(edge && strings.IndexByte("'\"`", out[i]) >= 0) {
					out[i] = '*'
				}
			}
			secrets = append(secrets, t.text)
		}
	}
	if out == nil {
		return text, nil
	}
	return string(out), secrets
}

// Hidden stands for a secret in a reply.
const Hidden = "********"

// embeddedSecret finds the secret itself in a URL or a list of settings, which a message may quote in another form.
var embeddedSecret = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:passw|pwd|secret|token|key)\w*\s*=\s*(?:"([^"]*)"|([^&;\s]*))|://[^/\s:]*:([^/\s]*)@`)
})

// Hide replaces the secrets in a message. One or two characters would match everywhere, and are no secret.
func Hide(message string, secrets []string) string {
	for _, secret := range secrets {
		parts := []string{secret}
		for _, match := range embeddedSecret().FindAllStringSubmatch(secret, -1) {
			parts = append(parts, match[1:]...)
		}
		for _, part := range parts {
			if len(part) > 2 {
				message = strings.ReplaceAll(message, part, Hidden)
			}
		}
	}
	return message
}
