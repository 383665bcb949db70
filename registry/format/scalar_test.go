package format

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/storage/row"
)

func TestPlainNumbersAgreeWithTheLibraries(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	double, bigint, money := row.Double.Type(), row.BigInt.Type(), row.DecimalType(12, 4)
	for range 100_000 {
		text := []byte("-")[:r.IntN(2)]
		for range r.IntN(21) {
			text = append(text, "00001234567899."[r.IntN(15)])
		}
		s := string(text)
		f, wantErr := strconv.ParseFloat(s, 64)
		got, err := ParseScalar(&double, text)
		if (err != nil) != (wantErr != nil) || err == nil && math.Float64bits(got.Double()) != math.Float64bits(f) {
			t.Fatalf("%s as a DOUBLE: %v, %v", s, got.Double(), err)
		}
		if size := math.Abs(f); err == nil && 1e-3 <= size && size < 1e7 {
			if printed := string(AppendScalar(nil, got)); strings.TrimSuffix(printed, ".0") != strconv.FormatFloat(f, 'f', -1, 64) {
				t.Fatalf("the DOUBLE %s prints as %s", s, printed)
			}
		}
		n, wantErr := strconv.ParseInt(s, 10, 64)
		if got, err := ParseScalar(&bigint, text); (err != nil) != (wantErr != nil) || err == nil && got.Int() != n {
			t.Fatalf("%s as a BIGINT: %v, %v", s, got.Int(), err)
		}
		var want row.Value
		d, wantErr := ParseDecimal(text)
		if wantErr == nil {
			want, wantErr = FitDecimal(row.NewDecimal(d), money)
		}
		if got, err = ParseScalar(&money, text); (err != nil) != (wantErr != nil) || err == nil && string(AppendScalar(nil, got)) != want.Decimal(d).Text('f') {
			t.Fatalf("%s as a DECIMAL: %s, %v", s, AppendScalar(nil, got), err)
		}
	}
}
