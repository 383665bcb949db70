package format

import (
	"encoding/hex"
	"testing"

	"github.com/brooklet-dev/brooklet/storage/row"
)

func TestUnscaled(t *testing.T) {
	for text, want := range map[string]string{
		"0.00": "00", "1.27": "7f", "1.28": "0080", "-0.01": "ff", "-1.28": "80", "-1.29": "ff7f",
		"92233720368547758.07": "7fffffffffffffff", "92233720368547758.08": "008000000000000000",
		"-92233720368547758.08": "8000000000000000", "-92233720368547758.09": "ff7fffffffffffffff",
	} {
		d, _ := ParseDecimal([]byte(text))
		data := AppendUnscaled(nil, row.NewDecimal(d))
		v, err := DecodeUnscaled(data, 2)
		if got := hex.EncodeToString(data); got != want || err != nil || string(row.AppendDecimal(nil, v)) != text {
			t.Errorf("%s is %s, want %s; it reads as %s, %v", text, got, want, row.AppendDecimal(nil, v), err)
		}
	}
}
