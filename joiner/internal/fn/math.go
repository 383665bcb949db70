package fn

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func mathFuncs() []Func {
	return append(realFuncs(), []Func{{
		Name:      "ABS",
		Doc:       "Returns a number without its sign. The lowest INT or BIGINT stays negative.",
		Examples:  []Example{{`ABS(-3)`, `3`}, {`ABS(-1.50)`, `1.50`}, {`ABS(-2e0)`, `2.0`}},
		Overloads: scalar("x X -> X for INT BIGINT DOUBLE DECIMAL", absolute),
	}, {
		Name:      "CEIL",
		Doc:       "Rounds up to a whole number, and keeps the type.",
		Examples:  []Example{{`CEIL(1.20)`, `2.00`}, {`CEIL(-1.5e0)`, `-1.0`}},
		Overloads: wholeOfSameType(math.Ceil, value.Ceiling),
	}, {
		Name:      "FLOOR",
		Doc:       "Rounds down to a whole number, and keeps the type.",
		Examples:  []Example{{`FLOOR(-1.20)`, `-2.00`}, {`FLOOR(7)`, `7`}},
		Overloads: wholeOfSameType(math.Floor, value.Floor),
	}, {
		Name:      "ROUND",
		Doc:       "Rounds to the nearest whole number, or to a number of places, which may be negative. A tie goes up. With places, a DECIMAL keeps its scale.",
		Examples:  []Example{{`ROUND(2.5)`, `3`}, {`ROUND(-2.5e0)`, `-2`}, {`ROUND(1.005e0, 2)`, `1.01`}, {`ROUND(1250.75, -2)`, `1300.00`}},
		Overloads: rounding("x! X -> BIGINT for INT BIGINT", halfUp, value.HalfCeiling),
	}, {
		Name:      "TRUNC",
		Doc:       "Rounds toward zero, to a whole number or to a number of places.",
		Examples:  []Example{{`TRUNC(-2.9)`, `-2`}, {`TRUNC(1.239e0, 2)`, `1.23`}, {`TRUNC(7)`, `7`}},
		Overloads: rounding("x X -> BIGINT for INT BIGINT", math.Trunc, value.Down),
	}, {
		Name:     "SIGN",
		Doc:      "Returns -1, 0 or 1.",
		Examples: []Example{{`SIGN(-4.5)`, `-1`}},
		Overloads: scalar("x X -> INT for INT BIGINT DOUBLE", func(a row.Row) (row.Value, error) {
			if x := asDouble(a[0]); x > 0 || x < 0 {
				return integer(int(math.Copysign(1, x)))
			}
			return integer(0)
		}),
	}, {
		Name:      "LOG",
		Doc:       "Returns the logarithm to a base, or with one argument the natural logarithm.",
		Examples:  []Example{{`LOG(2, 8)`, `3.0`}, {`LOG(10)`, `2.302585092994046`}, {`LOG(1, 8)`, `NaN`}},
		Overloads: slices.Concat(ofOneReal(ln), ofTwoReals("base", "x", logarithm)),
	}, {
		Name:      "POWER",
		Doc:       "Raises a base to an exponent.",
		Examples:  []Example{{`POWER(15, 13)`, `1.946195068359375E15`}, {`POWER(9, 0.5)`, `3.0`}},
		Overloads: ofTwoReals("base", "exponent", power),
	}, {
		Name:      "ATAN2",
		Doc:       "Returns the angle of the point (x, y), in radians.",
		Examples:  []Example{{`ATAN2(1, -1)`, `2.356194490192345`}},
		Overloads: ofTwoReals("y", "x", arcTangent),
	}, {
		Name:      "PI",
		Doc:       "Returns π.",
		Examples:  []Example{{`PI()`, `3.141592653589793`}},
		Overloads: scalar("-> DOUBLE", func(row.Row) (row.Value, error) { return double(math.Pi) }),
	}, {
		Name:      "RANDOM",
		Doc:       "Returns a new random number from 0 up to 1 at each call.",
		Examples:  []Example{{`FLOOR(RANDOM())`, `0.0`}},
		Overloads: scalar("-> DOUBLE", func(row.Row) (row.Value, error) { return double(rand.Float64()) }),
	}, {
		Name:      "GEO_DISTANCE",
		Doc:       "Returns the great-circle distance between two points, in 'km' (the default) or 'miles'.",
		Examples:  []Example{{`ROUND(GEO_DISTANCE(37.57, 126.98, 35.18, 129.08))`, `326`}, {`ROUND(GEO_DISTANCE(0, 0, 0, 90, 'Miles'))`, `6219`}},
		Overloads: scalar("lat1! DOUBLE, lon1! DOUBLE, lat2! DOUBLE, lon2! DOUBLE | unit? STRING -> DOUBLE", geoDistance),
	}}...)
}

// realFuncs are those of one number that give a DOUBLE. Outside its domain, each gives NaN.
func realFuncs() []Func {
	of := func(name, returns, argument, result string, f func(float64) float64) Func {
		return Func{Name: name, Doc: "Returns " + returns + ".", Examples: []Example{{name + "(" + argument + ")", result}}, Overloads: ofOneReal(f)}
	}
	return []Func{
		of("SQRT", "the square root", "2.25", "1.5", math.Sqrt),
		of("CBRT", "the cube root", "-8", "-2.0", math.Cbrt),
		of("EXP", "e to the power x", "1", "2.718281828459045", exp),
		of("LN", "the natural logarithm", "3", "1.0986122886681098", ln),
		of("SIN", "the sine of an angle in radians", "1", "0.8414709848078965", sine),
		of("COS", "the cosine of an angle in radians", "PI()", "-1.0", cosine),
		of("TAN", "the tangent of an angle in radians", "1", "1.5574077246549023", tangent),
		of("COT", "the cotangent of an angle in radians", "0", "Infinity", func(x float64) float64 { return 1 / tangent(x) }),
		of("ASIN", "the inverse sine, in radians", "0.5", "0.5235987755982989", arcSine),
		of("ACOS", "the inverse cosine, in radians", "2", "NaN", arcCosine),
		of("ATAN", "the inverse tangent, in radians", "1", "0.7853981633974483", func(x float64) float64 { return arcTangent(x, 1) }),
		of("SINH", "the hyperbolic sine", "1", "1.1752011936438014", sinh),
		of("COSH", "the hyperbolic cosine", "0", "1.0", cosh),
		of("TANH", "the hyperbolic tangent", "1", "0.7615941559557649", tanh),
		of("DEGREES", "an angle in radians as degrees", "PI()", "180.0", func(x float64) float64 { return x * (180 / math.Pi) }),
		of("RADIANS", "an angle in degrees as radians", "180", "3.141592653589793", radians),
	}
}

func ofOneReal(f func(float64) float64) []Overload {
	return scalar("x X -> DOUBLE for INT BIGINT DOUBLE", func(a row.Row) (row.Value, error) { return double(f(asDouble(a[0]))) })
}

func ofTwoReals(first, second string, f func(a, b float64) float64) []Overload {
	return scalar(first+" X, "+second+" X -> DOUBLE for INT BIGINT DOUBLE", func(a row.Row) (row.Value, error) {
		return double(f(asDouble(a[0]), asDouble(a[1])))
	})
}

func radians(degrees float64) float64 { return degrees * (math.Pi / 180) }

func logarithm(base, x float64) float64 {
	if base <= 0 || base == 1 {
		return math.NaN()
	}
	return ln(x) / ln(base)
}

func absolute(a row.Row) (row.Value, error) {
	switch v := a[0]; {
	case v.Kind() == row.Double:
		return double(math.Abs(v.Double()))
	case v.Kind() != row.Decimal:
		return value.Wrap(v.Kind(), max(v.Int(), -v.Int())), nil
	case value.DecimalSign(v) < 0:
		return value.NegateDecimal(v), nil
	}
	return a[0], nil
}

func wholeOfSameType(whole func(float64) float64, r value.Rounding) []Overload {
	return scalar("x X -> X for INT BIGINT DOUBLE DECIMAL", func(a row.Row) (row.Value, error) {
		switch a[0].Kind() {
		case row.Double:
			return double(whole(a[0].Double()))
		case row.Decimal:
			return value.RoundDecimal(a[0], 0, r), nil
		}
		return a[0], nil
	})
}

func halfUp(x float64) float64 {
	below := math.Floor(x)
	if x-below >= 0.5 {
		return below + 1
	}
	return below
}

func rounding(ofIntegers string, whole func(float64) float64, r value.Rounding) []Overload {
	return slices.Concat(
		scalar(ofIntegers, func(a row.Row) (row.Value, error) { return row.NewBigInt(a[0].Int()), nil }),
		scalar("x DOUBLE -> BIGINT", func(a row.Row) (row.Value, error) {
			return row.NewBigInt(value.Saturate(whole(a[0].Double()))), nil
		}),
		declare("x DECIMAL -> DECIMAL", func(c *Call) error {
			if c.Type = row.DecimalType(c.Type.Precision-c.Type.Scale, 0); c.Type.Precision == 0 {
				return errors.New("this DECIMAL has no digits before its point: cast it to a wider one, or give a number of places")
			}
			c.Body = func(a row.Row) (row.Value, error) { return value.Rescale(a[0], 0, r), nil }
			return nil
		}),
		scalar("x DECIMAL, places INT -> DECIMAL", func(a row.Row) (row.Value, error) {
			return value.RoundDecimal(a[0], int(a[1].Int()), r), nil
		}),
		scalar("x DOUBLE, places INT -> DOUBLE", func(a row.Row) (row.Value, error) {
			printed, err := value.DoubleDigits(a[0].Double(), -1)
			if err != nil {
				return row.Value{}, err
			}
			return double(value.DecimalToDouble(value.RoundDecimal(printed, int(a[1].Int()), r)))
		}))
}

func geoDistance(a row.Row) (row.Value, error) {
	lat1, lon1, lat2, lon2 := a[0].Double(), a[1].Double(), a[2].Double(), a[3].Double()
	if max(math.Abs(lat1), math.Abs(lat2)) > 90 || max(math.Abs(lon1), math.Abs(lon2)) > 180 {
		return fail("a latitude must be from -90 to 90 and a longitude from -180 to 180, but the points are (%v, %v) and (%v, %v)", lat1, lon1, lat2, lon2)
	}
	var radius float64
	switch unit := optional(a, 4, row.Value{}).Text(); strings.ToLower(value.Trim(unit)) {
	case "", "km", "kilometer", "kilometers", "kilometre", "kilometres":
		radius = 6371
	case "mi", "mile", "miles":
		radius = 3959
	default:
		return fail("%s is not a unit: use 'km' or 'miles'", value.Quote(unit))
	}
	haversine := func(degrees float64) float64 { return power(sine(radians(degrees)/2), 2) }
	h := haversine(lat2-lat1) + float64(haversine(lon2-lon1)*cosine(radians(lat1))*cosine(radians(lat2)))
	return double(2 * arcSine(math.Sqrt(h)) * radius)
}
