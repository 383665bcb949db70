package files

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/registry/format"
)

// outline is what a glance at a schema shows. It only chooses the files to offer as
// references; the language's parser has the last word, and reports what is malformed.
type outline struct {
	names []string // by which others can use it: Avro full names, or a JSON Schema's $id
	needs []string // what it uses and does not define: Avro full names, $refs or import paths
}

func outlineOf(schemaType string, text []byte) outline {
	var o outline
	if schemaType == format.Protobuf {
		for _, match := range protoToken.FindAllSubmatch(protoComment.ReplaceAll(text, []byte("$1 ")), -1) {
			if quoted := match[1]; quoted != nil {
				o.needs = append(o.needs, string(quoted[1:len(quoted)-1]))
			}
		}
		return o
	}
	var root any
	if json.Unmarshal(text, &root) != nil {
		return o
	}
	if schemaType == format.Avro {
		defined := map[string]bool{}
		o.scanAvro(root, "", true, defined)
		o.needs = slices.DeleteFunc(o.needs, func(name string) bool { return defined[name] })
		return o
	}
	if object, ok := root.(map[string]any); ok && stringAt(object, "$id") != "" {
		o.names = []string{strings.TrimSuffix(stringAt(object, "$id"), "#")}
	}
	o.scanRefs(root)
	return o
}

// Both match strings too, so that nothing within a string is taken for a comment or an import.
const protoString = `"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`

var (
	protoComment = regexp.MustCompile(`(` + protoString + `)|//[^\r\n]*|(?s:/\*.*?\*/)`)
	protoToken   = regexp.MustCompile(`\bimport\s*(?:(?:public|weak)\s*)?(` + protoString + `)|` + protoString)
)

func stringAt(object map[string]any, key string) string {
	text, _ := object[key].(string)
	return text
}

func isAvroNamedType(name string) bool {
	return name == "record" || name == "error" || name == "enum" || name == "fixed"
}

// isNamedAvro tells the Avro schemas that people save as .json from JSON Schemas, which have no such types.
func isNamedAvro(text []byte) bool {
	var root struct{ Type string }
	return json.Unmarshal(text, &root) == nil && isAvroNamedType(root.Type)
}

func avroFullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

func (o *outline) scanAvro(node any, namespace string, top bool, defined map[string]bool) {
	switch node := node.(type) {
	case string:
		if !slices.Contains([]string{"null", "boolean", "int", "long", "float", "double", "bytes", "string", "array", "map"}, node) {
			o.needs = append(o.needs, avroFullName(node, namespace))
		}
	case []any:
		for _, branch := range node {
			o.scanAvro(branch, namespace, top, defined)
		}
	case map[string]any:
		if !isAvroNamedType(stringAt(node, "type")) {
			for _, key := range []string{"type", "items", "values"} {
				o.scanAvro(node[key], namespace, false, defined)
			}
			return
		}
		if own, set := node["namespace"].(string); set {
			namespace = own
		}
		name := avroFullName(stringAt(node, "name"), namespace)
		if defined[name] = true; top {
			o.names = append(o.names, name)
		}
		fields, _ := node["fields"].([]any)
		for _, field := range fields {
			if field, ok := field.(map[string]any); ok {
				o.scanAvro(field["type"], name[:max(0, strings.LastIndex(name, "."))], false, defined)
			}
		}
	}
}

func (o *outline) scanRefs(node any) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			o.scanRefs(item)
		}
	case map[string]any:
		if document, _, _ := strings.Cut(stringAt(node, "$ref"), "#"); document != "" && !slices.Contains(o.names, document) {
			o.needs = append(o.needs, document)
		}
		for _, key := range slices.Sorted(maps.Keys(node)) {
			o.scanRefs(node[key])
		}
	}
}
