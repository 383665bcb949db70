package render

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/mattn/go-runewidth"
	"pgregory.net/rapid"

	"github.com/brooklet-dev/brooklet/storage/testenv"
)

func init() { testenv.SeedRapid() }

func printed(t interface{ Fatal(...any) }, out Output, columns []string, rows ...[]any) string {
	var text strings.Builder
	out.To = &text
	if err := out.Print(columns, rows); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestFormats(t *testing.T) {
	columns := []string{"ID", "이름", "=NOTE"}
	rows := [][]any{{7, "김하늘", "=1+1"}, {-120, "Al\x1b[2J", nil}, {3, "a\nb\u009b", []string{"<x>"}}, {4, "-5", "-2+3"}}
	for format, want := range map[Format]string{
		Table: `
ID   | 이름       | =NOTE
-----+------------+--------
   7 | 김하늘     | =1+1
-120 | Al\x1b[2J  | NULL
   3 | a\nb\u009b | ["<x>"]
   4 | -5         | -2+3
`,
		JSON: `
{"ID":7,"이름":"김하늘","=NOTE":"=1+1"}
{"ID":-120,"이름":"Al\u001b[2J","=NOTE":null}
{"ID":3,"이름":"a\nb\u009b","=NOTE":["<x>"]}
{"ID":4,"이름":"-5","=NOTE":"-2+3"}
`,
		CSV: `
ID,이름,'=NOTE
7,김하늘,'=1+1
-120,Al\x1b[2J,
3,"a
b\u009b","[""<x>""]"
4,-5,'-2+3
`,
	} {
		if diff := cmp.Diff(want[1:], printed(t, Output{Format: format}, columns, rows...)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", format, diff)
		}
	}
}

func TestWiderRowsGetANewHeader(t *testing.T) {
	var text strings.Builder
	w := Output{To: &text}.Start("A", "B")
	err := errors.Join(w.Add("xx", 1), w.Flush(), w.Add("y", 2), w.Flush(), w.Add("long", 3), w.Close(), w.Close())
	want := "A  | B\n---+--\nxx | 1\ny  | 2\n\nA      | B\n-------+--\nlong   | 3\n"
	if diff := cmp.Diff(want, text.String()); diff != "" || err != nil {
		t.Errorf("error %v; (-want +got):\n%s", err, diff)
	}
}

func TestLiveRowsShowBeforeTheEnd(t *testing.T) {
	reader, writer := io.Pipe()
	w := Output{To: writer, Format: JSON, Live: true}.Start("N")
	defer w.Close()
	var got struct{ N int }
	if err := errors.Join(w.Add(5), json.NewDecoder(reader).Decode(&got)); err != nil || got.N != 5 {
		t.Errorf("got %v, error %v", got, err)
	}
}

func TestWrappedCellsFitAndLoseNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringOf(rapid.RuneFrom([]rune("ab 한글é🌊")))
		values, width := []any{word.Draw(t, "left"), word.Draw(t, "right")}, rapid.IntRange(15, 60).Draw(t, "width")
		lines := strings.Split(strings.TrimSuffix(printed(t, Output{Width: width}, []string{"A", "B"}, values), "\n"), "\n")
		ruler, joined := runewidth.Condition{StrictEmojiNeutral: true}, [2]string{}
		for _, line := range lines[2:] {
			left, right, _ := strings.Cut(line, "|")
			if ruler.StringWidth(line) > width || ruler.StringWidth(left) != strings.Index(lines[0], "|") {
				t.Fatalf("misaligned:\n%s", strings.Join(lines, "\n"))
			}
			joined[0], joined[1] = joined[0]+left, joined[1]+right
		}
		for i, value := range values {
			if got, want := strings.ReplaceAll(joined[i], " ", ""), strings.ReplaceAll(value.(string), " ", ""); got != want {
				t.Fatalf("column %d shows %q, want %q", i, got, want)
			}
		}
	})
}

func TestNoFormatPassesAHazard(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a\x00\a\b\x1b\x7f\u0085\u009b\u202e\u2066한"))).Draw(t, "text")
		for _, format := range []Format{Table, JSON, CSV} {
			got := printed(t, Output{Format: format}, []string{text}, []any{text}, []any{map[string]string{text: text}})
			if strings.ContainsAny(got, "\x00\a\b\x1b\x7f\u0085\u009b\u202e\u2066") {
				t.Fatalf("%s printed %q", format, got)
			}
		}
		var back map[string]string
		if err := json.Unmarshal([]byte(printed(t, Output{Format: JSON}, []string{"V"}, []any{text})), &back); err != nil || back["V"] != text {
			t.Fatalf("JSON gave back %q, error %v", back, err)
		}
	})
}
