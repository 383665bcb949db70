package row

import (
	"bytes"
	"math"
	"testing"
	"unsafe"

	"github.com/cockroachdb/apd/v3"
)

func decimal(t testing.TB, text string) Value {
	t.Helper()
	d, _, err := apd.NewFromString(text)
	if err != nil {
		t.Fatal(err)
	}
	return NewDecimal(d)
}

func everyKind(t testing.TB) Row {
	return Row{
		{}, NewBool(true), NewInt(-7), NewBigInt(math.MinInt64), NewDouble(-0.25), decimal(t, "-12.50"),
		decimal(t, "123456789012345678901234567890.10"), NewString("한글"), NewBytes([]byte{0, 255}), NewString(""),
		NewInteger(Timestamp, 1e12), NewInteger(Date, -3), NewInteger(Time, 5),
		NewArray(Row{NewInt(1), {}}), NewMap(Row{NewString("k"), NewStruct(Row{NewArray(nil)})}),
	}
}

func TestStoredFormReadsBack(t *testing.T) {
	if size := unsafe.Sizeof(Value{}); size != 24 {
		t.Errorf("a Value has %d bytes", size)
	}
	in := everyKind(t)
	stored, out := Append(nil, in), make(Row, len(in))
	if rest, err := Decode(out, stored); err != nil || len(rest) > 0 {
		t.Fatalf("Decode left %d bytes: %v", len(rest), err)
	}
	owned := out.Clone()
	want := bytes.Clone(stored)
	clear(stored)
	if !bytes.Equal(Append(nil, owned), want) {
		t.Error("a clone changed with the bytes that it was decoded from")
	}
	if got := string(AppendDecimal(nil, owned[6])); got != "123456789012345678901234567890.10" || owned[7].Text() != "한글" {
		t.Errorf("read back %s and %q", got, owned[7].Text())
	}
	for size := range len(want) {
		if _, err := Decode(out, want[:size]); err == nil {
			t.Errorf("%d of %d bytes decoded", size, len(want))
		}
	}
}

func TestKeysSortAndDiffer(t *testing.T) {
	for _, ascending := range []Row{
		{{}, NewInt(math.MinInt32), NewInt(-1), NewInt(0), NewInt(256)},
		{NewBigInt(-5), NewBigInt(3), NewBigInt(1 << 40)},
		{{}, NewString(""), NewString("\x00"), NewString("\x00\x01"), NewString("a"), NewString("a\x00"), NewString("ab")},
		{NewArray(nil), NewArray(Row{{}}), NewArray(Row{NewInt(1)}), NewArray(Row{NewInt(1), NewInt(1)})},
	} {
		for i := range len(ascending) - 1 {
			if a, b := AppendKey(nil, ascending[i]), AppendKey(nil, ascending[i+1]); bytes.Compare(a, b) >= 0 || bytes.HasPrefix(b, a) {
				t.Errorf("key %x is not before, or is a prefix of, %x", a, b)
			}
		}
	}
	if !bytes.Equal(AppendKey(nil, decimal(t, "1.50")), AppendKey(nil, decimal(t, "1.5"))) {
		t.Error("1.50 and 1.5 are different keys")
	}
}

func TestDoublesPrintAsInJava(t *testing.T) {
	for want, f := range map[string]float64{
		"2.0": 2, "-0.0": math.Copysign(0, -1), "0.001": 1e-3, "1.0E-4": 1e-4, "9999999.5": 9999999.5,
		"1.0E7": 1e7, "4.6116860184273879E18": 1 << 62, "-1.25E100": -1.25e100, "NaN": math.NaN(), "-Infinity": math.Inf(-1),
	} {
		if got := string(AppendDouble(nil, f)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFitDecimalNeverRounds(t *testing.T) {
	for text, want := range map[string]string{
		"1.5": "1.50", "-99.99": "-99.99", "1.500": "1.50", "0E+9": "0.00", "1E+1": "10.00",
		"1.505": "", "100.00": "", "100": "", "1E+9999": "", "1E-9999": "", "99.999": "",
	} {
		got := ""
		if fitted, ok := FitDecimal(decimal(t, text), DecimalType(4, 2)); ok {
			got = string(AppendDecimal(nil, fitted))
		}
		if got != want {
			t.Errorf("%s in DECIMAL(4, 2) is %q, want %q", text, got, want)
		}
	}
}
