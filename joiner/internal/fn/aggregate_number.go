package fn

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// A product that is written float64(a*b) is rounded before it is added to: Go may
// otherwise fuse the two steps, which Java never does.

func numberAggregates() []Func {
	return []Func{{
		Name:      "COUNT",
		Doc:       "Counts the values that are not NULL. COUNT(*) counts rows.",
		Examples:  []Example{{`COUNT(x) over 7, NULL, 9`, `2`}, {`COUNT(*) over 7, NULL, 9`, `3`}},
		Overloads: aggregate("| value T -> BIGINT", count),
	}, {
		Name:      "SUM",
		Doc:       "Adds the values, starting from 0. INT and BIGINT wrap around; a DECIMAL that outgrows its type fails the query, so cast it to a wider one.",
		Examples:  []Example{{`SUM(x) over 1, NULL, 2`, `3`}, {`SUM(x) over 1.25, 2.50`, `3.75`}},
		Overloads: aggregate("value X -> X for INT BIGINT DOUBLE DECIMAL", sum),
	}, {
		Name:      "SUM_LIST",
		Doc:       "Adds the elements of every array.",
		Examples:  []Example{{`SUM_LIST(x) over ARRAY[1, 2], ARRAY[3, NULL]`, `6`}},
		Overloads: aggregate("values ARRAY<X> -> X for INT BIGINT DOUBLE", sum),
	}, {
		Name:     "AVG",
		Doc:      "Returns the mean, or 0.0 of no values. It raises a finding where ksqlDB's sum would wrap around.",
		Examples: []Example{{`AVG(x) over 1, 2, NULL`, `1.5`}, {`AVG(x) over 1e0, 4e0`, `2.5`}},
		Overloads: slices.Concat(
			aggregate("value X -> DOUBLE for INT BIGINT", averageOfIntegers),
			aggregate("value DOUBLE -> DOUBLE", averageOfDoubles)),
	}, {
		Name:      "STDDEV_SAMPLE",
		Doc:       "Returns the sample standard deviation, or 0.0 of fewer than two values.",
		Examples:  []Example{{`STDDEV_SAMPLE(x) over 2, 4, 6`, `2.0`}},
		Overloads: aggregate("value X -> DOUBLE for INT BIGINT DOUBLE", deviation),
	}, {
		Name:      "STDDEV_SAMP",
		Doc:       "Returns the sample standard deviation. It raises a finding, because ksqlDB returns the variance: use STDDEV_SAMPLE.",
		Examples:  []Example{{`STDDEV_SAMP(x) over 2, 4, 6`, `2.0`}},
		Overloads: aggregate("value X -> DOUBLE for INT BIGINT DOUBLE", deviationWithFinding),
	}, {
		Name:      "CORRELATION",
		Doc:       "Returns Pearson's coefficient of the rows where neither value is NULL. It is NaN if either does not vary.",
		Examples:  []Example{{`CORRELATION(x, -2 * x) over 1, 2, 4`, `-1.0`}},
		Overloads: aggregate("x X, y X -> DOUBLE for INT BIGINT DOUBLE", correlation),
	}}
}

func count(*Call) (*Aggregate, error) {
	a := startingAt(row.NewBigInt(0))
	a.Merge = addStates
	return a.reversible(func(state, args row.Row, sign int64) error {
		if len(args) == 0 || !args[0].IsNull() {
			increase(&state[0], sign)
		}
		return nil
	}), nil
}

// plus returns total + sign × v, for two numbers of one type.
func plus(total, v row.Value, sign int64) row.Value {
	switch v.Kind() {
	case row.Null:
		return total
	case row.Double:
		return row.NewDouble(total.Double() + float64(sign)*v.Double())
	case row.Decimal:
		return value.AddDecimals(total, value.MultiplyDecimals(v, row.NewUnscaled(sign, 0)))
	}
	return value.Wrap(v.Kind(), total.Int()+sign*v.Int())
}

// addStates merges states in which every value is a sum.
func addStates(state, other row.Row) error {
	for i := range state {
		state[i] = plus(state[i], other[i], 1)
	}
	return nil
}

func sum(c *Call) (*Aggregate, error) {
	zero, err := value.Cast(row.Int.Type(), c.Type)(row.NewInt(0))
	a := startingAt(zero)
	a.Merge = addStates
	return a.reversible(func(state, args row.Row, sign int64) error {
		if args[0].Kind() == row.Array {
			args = args[0].Items()
		}
		total := state[0]
		for _, v := range args {
			total = plus(total, v, sign)
		}
		if total.Kind() == row.Decimal && sign > 0 {
			if err := value.CheckRange(total, c.Type); err != nil {
				return fmt.Errorf("SUM: %w", err)
			}
		}
		state[0] = total
		return nil
	}), err
}

// averageOfIntegers keeps a count and the two halves of a 128-bit sum.
func averageOfIntegers(c *Call) (*Aggregate, error) {
	const count, low, high = 0, 1, 2
	add := func(state row.Row, n, lo, hi int64) error {
		sum, carry := bits.Add64(uint64(state[low].Int()), uint64(lo), 0)
		state[low] = row.NewBigInt(int64(sum))
		increase(&state[high], hi+int64(carry))
		increase(&state[count], n)
		return nil
	}
	// excess is how many times 2^64 the sum is above its low half, read as signed.
	excess := func(state row.Row) int64 { return state[high].Int() - state[low].Int()>>63 }
	zero, kind := row.NewBigInt(0), c.Args[0].Type.Kind
	a := startingAt(zero, zero, zero)
	a.NestedState = true
	a.Merge = func(state, other row.Row) error {
		return add(state, other[count].Int(), other[low].Int(), other[high].Int())
	}
	a.Result = func(state row.Row) row.Value {
		return mean(math.Ldexp(float64(excess(state)), 64)+float64(state[low].Int()), state[count].Int())
	}
	a.Finding = func(state row.Row) (cause, message string) {
		if sum := state[low].Int(); excess(state) == 0 && value.Wrap(kind, sum).Int() == sum {
			return "", ""
		}
		return causeAverageWraps, "the sum behind AVG does not fit the type of its argument, so ksqlDB's would wrap around and give a wrong mean. Cast the argument to DOUBLE to get one answer from both"
	}
	return a.reversible(func(state, args row.Row, sign int64) error {
		if args[0].IsNull() {
			return nil
		}
		n := args[0].Int()
		if sign < 0 && n == math.MinInt64 {
			return add(state, sign, n, 0)
		}
		return add(state, sign, sign*n, sign*n>>63)
	}), nil
}

func averageOfDoubles(*Call) (*Aggregate, error) {
	a := startingAt(row.NewBigInt(0), row.NewDouble(0))
	a.NestedState, a.Merge = true, addStates
	a.Result = func(state row.Row) row.Value { return mean(state[1].Double(), state[0].Int()) }
	return a.reversible(func(state, args row.Row, sign int64) error {
		if !args[0].IsNull() {
			increase(&state[0], sign)
			state[1] = plus(state[1], args[0], sign)
		}
		return nil
	}), nil
}

func mean(sum float64, count int64) row.Value {
	if count == 0 {
		return row.NewDouble(0)
	}
	return row.NewDouble(sum / float64(count))
}

// asDouble returns an INT, BIGINT or DOUBLE.
func asDouble(v row.Value) float64 {
	if v.Kind() == row.Double {
		return v.Double()
	}
	return float64(v.Int())
}

// spread is the state of a deviation: a count, a sum, and the sum of squared distances from the mean.
type spread struct{ n, sum, squares float64 }

func spreadOf(state row.Row) spread {
	return spread{state[0].Double(), state[1].Double(), state[2].Double()}
}

func (s spread) store(state row.Row) error {
	state[0], state[1], state[2] = row.NewDouble(s.n), row.NewDouble(s.sum), row.NewDouble(s.squares)
	return nil
}

func (s spread) variance() float64 {
	if s.n < 2 {
		return 0
	}
	return max(s.squares, 0) / (s.n - 1) // rounding can leave an undo just below zero
}

func deviation(*Call) (*Aggregate, error) {
	zero := row.NewDouble(0)
	a := startingAt(zero, zero, zero)
	a.NestedState = true
	a.Result = func(state row.Row) row.Value { return row.NewDouble(math.Sqrt(spreadOf(state).variance())) }
	a.Merge = func(state, other row.Row) error {
		s, o := spreadOf(state), spreadOf(other)
		merged := spread{s.n + o.n, s.sum + o.sum, s.squares + o.squares}
		if s.n > 0 && o.n > 0 {
			apart := s.sum/s.n - o.sum/o.n
			merged.squares += s.n * o.n * apart * apart / merged.n
		}
		return merged.store(state)
	}
	return a.reversible(func(state, args row.Row, sign int64) error {
		if args[0].IsNull() {
			return nil
		}
		s, x, step := spreadOf(state), asDouble(args[0]), float64(sign)
		next := spread{s.n + step, s.sum + step*x, s.squares}
		if larger := max(s.n, next.n); larger > 1 {
			withX := s.sum
			if sign > 0 {
				withX = next.sum
			}
			distance := float64(x*larger) - withX
			next.squares += step * (distance * distance / (larger * (larger - 1)))
		}
		return next.store(state)
	}), nil
}

func deviationWithFinding(c *Call) (*Aggregate, error) {
	a, err := deviation(c)
	a.Finding = func(state row.Row) (cause, message string) {
		if variance := spreadOf(state).variance(); !(math.Abs(math.Sqrt(variance)-variance) > 0) {
			return "", ""
		}
		return causeVariance, "STDDEV_SAMP is the standard deviation here; ksqlDB gives its square, the variance. Use STDDEV_SAMPLE to get one answer from both"
	}
	return a, err
}

func correlation(*Call) (*Aggregate, error) {
	a := startingAt(slices.Repeat(row.Row{row.NewDouble(0)}, 6)...)
	a.NestedState, a.Merge = true, addStates
	a.Result = func(s row.Row) row.Value {
		n, x, y, xx, yy, xy := s[0].Double(), s[1].Double(), s[2].Double(), s[3].Double(), s[4].Double(), s[5].Double()
		covariance := func(products, a, b float64) float64 { return float64(n*products) - float64(a*b) }
		return row.NewDouble(covariance(xy, x, y) / math.Sqrt(covariance(xx, x, x)*covariance(yy, y, y)))
	}
	return a.reversible(func(state, args row.Row, sign int64) error {
		if args[0].IsNull() || args[1].IsNull() {
			return nil
		}
		x, y := asDouble(args[0]), asDouble(args[1])
		for i, term := range [...]float64{1, x, y, x * x, y * y, x * y} {
			state[i] = plus(state[i], row.NewDouble(term), sign)
		}
		return nil
	}), nil
}
