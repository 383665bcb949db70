package browsertest

import (
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/appliance"
)

const student = `{
  "type": "record",
  "name": "Student",
  "namespace": "student.avro",
  "doc": "One pupil of the school",
  "fields": [
    {"name": "name", "type": "string", "doc": "What the pupil is called"},
    {"name": "class", "type": "int", "doc": "The pupil's class"}
  ]
}`

func studentWith(field string) string {
	return strings.Replace(student, "\n  ]", ",\n    "+field+"\n  ]", 1)
}

func TestSchemas(t *testing.T) {
	t.Run("embedded", func(t *testing.T) { walkSchemas(open(t, appliance.Config{})) })
	t.Run("outside", func(t *testing.T) {
		outside, err := appliance.Start(appliance.Config{KsqlAddr: appliance.Off})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { outside.Close() })
		walkSchemas(open(t, appliance.Config{RegistryURL: outside.RegistryURL()}))
	})
}

func walkSchemas(p *page) {
	const subject = "school/student-value"
	p.click("nav a", "Schemas")
	p.see(".empty", "No schemas yet")
	p.picture("schemas-empty")
	p.click("button", "New")
	p.fill("[name=subject]", subject)
	p.fill(".editor textarea", strings.Replace(student, `"int"`, `"integer"`, 1))
	p.see(".verdict .bad", "integer")
	p.fill(".editor textarea", student)
	p.see(".verdict .good", "would accept")
	p.picture("schemas-new")
	p.click("button", "Register")
	p.see(".heading", "version 1")
	p.see("td", "The pupil's class")
	p.see(".links a", subject)
	p.picture("schemas-full")

	p.click(".tabs a", "Evolve")
	p.fill(".editor textarea", studentWith(`{"name": "age", "type": "int"}`))
	p.see(".verdict .bad", "Not compatible with version 1 under BACKWARD")
	p.see(".verdict .card", "default")
	p.click("button", "Register")
	p.see(".notice", "refused it as incompatible")
	p.picture("schemas-refused")
	p.choose("[name=level]", "FORWARD")
	p.see(".verdict .good", "Compatible under FORWARD")
	p.choose("[name=level]", "")
	p.see(".verdict .bad", "under BACKWARD")
	p.choose("[name=defaultLevel]", "FULL")
	p.see(".verdict .bad", "under FULL")
	p.fill(".editor textarea", studentWith(`{"name": "age", "type": "long", "default": 9007199254740993}`))
	p.see(".verdict .good", "Compatible under FULL")
	p.click("button", "Register")

	p.see(".heading", "version 2")
	p.see(".diff ins", "9007199254740993")
	p.seeNo(".diff ins, .diff del", "pupil")
	p.picture("schemas-history")
	p.click("button", "Delete version 2")
	p.click("dialog button", "Delete")
	p.see(".tabs", "History (1)")
	p.click(".heading button", "Delete")
	p.click("dialog label", "permanently")
	p.click("dialog button", "Delete")
	p.see(".empty", "No schemas yet")
	if _, err := p.Schemas().SchemaByID(p.Context(), 1); err == nil {
		p.Error("the schema is still there after a permanent delete")
	}
}
