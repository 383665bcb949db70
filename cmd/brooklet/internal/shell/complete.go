package shell

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/rest"
	"github.com/brooklet-dev/brooklet/storage/lists"
)

// completionTimeout keeps a server that is away from freezing the prompt.
const completionTimeout = 5 * time.Second

// names is what the server knows, for completion.
type names struct {
	functions, topics, queries, properties []string
	columns                                map[string][]string // by stream or table
}

func fetchNames(ctx context.Context, client *rest.Client) *names {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	const ask = "DESCRIBE STREAMS; DESCRIBE TABLES; SHOW FUNCTIONS; SHOW TOPICS; SHOW QUERIES; SHOW PROPERTIES;"
	entities, _ := client.Execute(ctx, joiner.Script{Text: ask}) // without them, keywords still complete
	n := &names{columns: map[string][]string{}}
	for _, entity := range entities {
		switch e := entity.(type) {
		case *rest.Descriptions:
			for _, d := range e.SourceDescriptions {
				n.columns[d.Name] = lists.Map(d.Fields, func(f rest.Field) string { return f.Name })
			}
		case *rest.FunctionNames:
			n.functions = lists.Map(e.Functions, func(f rest.FunctionName) string { return f.Name })
		case *rest.Topics:
			n.topics = lists.Map(e.Topics, func(t rest.TopicInfo) string { return t.Name })
		case *rest.Queries:
			n.queries = lists.Map(e.Queries, func(q rest.QueryInfo) string { return q.ID })
		case *rest.Properties:
			n.properties = lists.Map(e.Properties, func(p rest.Property) string { return p.Name })
		}
	}
	return n
}

// complete returns the word that ends at the cursor, and what may replace it.
// It reads the whole statement, as FROM often comes after the cursor.
func (n *names) complete(before, after string) (word string, candidates []string) {
	if strings.Count(before, "'")%2 == 1 {
		quote := strings.LastIndexByte(before, '\'')
		word = before[quote+1:]
		for _, name := range n.inString(before[:quote]) {
			if strings.HasPrefix(name, word) {
				candidates = append(candidates, name+"'")
			}
		}
		return word, candidates
	}
	start := strings.TrimRightFunc(before, isNamePart)
	word = before[len(start):]
	for _, name := range n.after(start, before+after) {
		plain := regexp.MustCompile(`^[A-Z_][A-Z0-9_]*\(?$`).MatchString(name)
		switch {
		case !strings.HasPrefix(strings.ToUpper(name), strings.ToUpper(strings.TrimPrefix(word, "`"))):
		case render.Line(name) != name:
		case !plain || strings.HasPrefix(word, "`"):
			candidates = append(candidates, "`"+strings.ReplaceAll(name, "`", "``")+"`")
		case word != strings.ToUpper(word): // the case that is being typed
			candidates = append(candidates, strings.ToLower(name))
		default:
			candidates = append(candidates, name)
		}
	}
	slices.Sort(candidates)
	return word, slices.Compact(candidates)
}

// inString returns what a string that opens after start may hold.
func (n *names) inString(start string) []string {
	switch lastWord(strings.TrimRight(start, " =")) {
	case "SET", "UNSET":
		return n.properties
	case "PRINT", "KAFKA_TOPIC", "TOPIC":
		return n.topics
	}
	return nil
}

// after returns the names that may follow start in a statement.
func (n *names) after(start, statement string) []string {
	words := lists.Map(strings.FieldsFunc(statement, func(r rune) bool { return !isNamePart(r) }), foldName)
	if qualifier, ok := strings.CutSuffix(start, "."); ok {
		return n.columns[n.sourceCalled(lastWord(qualifier), words)]
	}
	var all []string
	for source := range n.columns {
		all = append(all, source)
	}
	switch lastWord(strings.TrimRightFunc(start, unicode.IsSpace)) {
	case "FROM", "JOIN", "INTO":
		return append(all, "BEGINNING")
	case "DESCRIBE":
		return append(all, "STREAMS", "TABLES", "FUNCTION", "CONNECTOR")
	case "TERMINATE", "PAUSE", "RESUME":
		return append(n.queries, "ALL")
	case "FUNCTION":
		return n.functions
	case "EXPLAIN":
		all = append(all, n.queries...)
	}
	mentioned := slices.DeleteFunc(words, func(word string) bool { return n.columns[word] == nil })
	if len(mentioned) == 0 {
		mentioned = slices.Clone(all)
	}
	for _, source := range mentioned {
		all = append(all, n.columns[source]...)
	}
	calls := lists.Map(n.functions, func(name string) string { return name + "(" })
	return slices.Concat(all, calls, joiner.Keywords(), []string{"ROWTIME", "KAFKA_TOPIC", "KEY_FORMAT", "VALUE_FORMAT"})
}

// sourceCalled returns the source that has this name or alias among a statement's words.
func (n *names) sourceCalled(name string, words []string) string {
	words = slices.DeleteFunc(words, func(word string) bool { return word == "AS" })
	for i := 2; i < len(words); i++ {
		if words[i] == name && (words[i-2] == "FROM" || words[i-2] == "JOIN") {
			return words[i-1]
		}
	}
	return name
}

func isNamePart(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '`'
}

func lastWord(text string) string {
	return foldName(text[len(strings.TrimRightFunc(text, isNamePart)):])
}

func foldName(word string) string {
	if strings.HasPrefix(word, "`") {
		return strings.Trim(word, "`")
	}
	return strings.ToUpper(word)
}
