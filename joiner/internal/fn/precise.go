package fn

import "math"

// Go's exp, log, pow and trigonometry often differ from Java's in the last digit,
// which shows in every printed result. Java's are nearly always correctly rounded,
// so these work to about 67 bits, as the sum of two doubles, and round once.

// wide is the number hi + lo, where hi is that sum rounded.
type wide struct{ hi, lo float64 }

func exactSum(a, b float64) wide {
	hi := a + b
	rest := hi - a
	return wide{hi, (a - (hi - rest)) + (b - rest)}
}

func (a wide) plus(b wide) wide {
	s := exactSum(a.hi, b.hi)
	return exactSum(s.hi, s.lo+a.lo+b.lo)
}

func (a wide) times(b wide) wide {
	hi := float64(a.hi * b.hi)
	return exactSum(hi, math.FMA(a.hi, b.hi, -hi)+a.hi*b.lo+a.lo*b.hi)
}

func (a wide) scaled(f float64) wide { return a.times(wide{hi: f}) }
func (a wide) negated() wide         { return wide{-a.hi, -a.lo} }

func (a wide) over(b wide) wide {
	q := a.hi / b.hi
	return exactSum(q, (math.FMA(-q, b.hi, a.hi)+a.lo-q*b.lo)/b.hi)
}

// series returns 1 + x/d(1) × (1 + x/d(2) × (…)). Only the outer terms need the width.
func series(x wide, terms, wideTerms int, d func(n float64) float64) wide {
	sum := wide{hi: 1}
	for n := terms; n > wideTerms; n-- {
		sum.hi = 1 + x.hi/d(float64(n))*sum.hi
	}
	for n := wideTerms; n > 0; n-- {
		sum = x.over(wide{hi: d(float64(n))}).times(sum).plus(wide{hi: 1})
	}
	return sum
}

// wideExp returns e^x as fraction × 2^exponent.
func wideExp(x wide) (fraction wide, exponent int) {
	ln2 := wide{math.Ln2, 2.3190468138462996e-17}
	k := math.Round(x.hi / math.Ln2)
	return series(x.plus(ln2.scaled(-k)), 17, 5, func(n float64) float64 { return n }), int(k)
}

// wideLog corrects Go's logarithm of a positive, finite x by one step of Newton's method.
func wideLog(x float64) wide {
	guess := math.Log(x)
	fraction, exponent := wideExp(wide{hi: guess})
	return exactSum(guess, wide{hi: math.Ldexp(x, -exponent)}.plus(fraction.negated()).hi/fraction.hi)
}

func wideSinCos(x float64) (sin, cos wide) {
	k := math.Round(x / (math.Pi / 2))
	r := wide{hi: x}.plus(wide{hi: math.Pi / 2}.scaled(-k)).plus(wide{6.123233995736766e-17, -1.4973849048591698e-33}.scaled(-k))
	square := r.times(r).negated()
	sin = r.times(series(square, 10, 3, func(n float64) float64 { return 2 * n * (2*n + 1) }))
	cos = series(square, 10, 4, func(n float64) float64 { return 2 * n * (2*n - 1) })
	for range int(k) & 3 {
		sin, cos = cos, sin.negated()
	}
	return sin, cos
}

// ordinary reports whether x is far from zero and from infinity, where Go's own results will do.
func ordinary(x float64) bool { return 1e-300 < math.Abs(x) && math.Abs(x) < 1e300 }

func exp(x float64) float64 {
	if !(math.Abs(x) < 800) {
		return math.Exp(x)
	}
	fraction, exponent := wideExp(wide{hi: x})
	return math.Ldexp(fraction.hi, exponent)
}

func ln(x float64) float64 {
	if x < 0 || !ordinary(x) {
		return math.Log(x)
	}
	return wideLog(x).hi
}

func power(base, n float64) float64 {
	if math.Abs(base) == 1 && (math.IsNaN(n) || math.IsInf(n, 0)) {
		return math.NaN()
	}
	rough := math.Pow(base, n)
	if n == 2 || !ordinary(rough) || !ordinary(base) {
		return rough
	}
	fraction, exponent := wideExp(wideLog(math.Abs(base)).scaled(n))
	return math.Copysign(math.Ldexp(fraction.hi, exponent), rough)
}

func circular(x float64, rough func(float64) float64, pick func(sin, cos wide) wide) float64 {
	if !ordinary(x) || math.Abs(x) > 1e9 {
		return rough(x)
	}
	return pick(wideSinCos(x)).hi
}

func sine(x float64) float64    { return circular(x, math.Sin, func(sin, _ wide) wide { return sin }) }
func cosine(x float64) float64  { return circular(x, math.Cos, func(_, cos wide) wide { return cos }) }
func tangent(x float64) float64 { return circular(x, math.Tan, wide.over) }

func arcSine(x float64) float64 {
	if !ordinary(x) || !(math.Abs(x) < 1) {
		return math.Asin(x)
	}
	guess := math.Asin(x)
	sin, cos := wideSinCos(guess)
	return guess - sin.plus(wide{hi: -x}).hi/cos.hi
}

func arcCosine(x float64) float64 {
	if !(math.Abs(x) < 1) {
		return math.Acos(x)
	}
	guess := math.Acos(x)
	sin, cos := wideSinCos(guess)
	return guess + cos.plus(wide{hi: -x}).hi/sin.hi
}

func arcTangent(y, x float64) float64 {
	guess := math.Atan2(y, x)
	if !ordinary(x) || !ordinary(y) {
		return guess
	}
	sin, cos := wideSinCos(guess)
	return guess + cos.scaled(y).plus(sin.scaled(-x)).hi/(x*cos.hi+y*sin.hi)
}

// Java builds the hyperbolic functions from exp and expm1, and so rounds as these do.

const hyperbolicLimit = 22 // beyond it, e^-x is lost in the rounding

func sinh(x float64) float64 {
	size := math.Abs(x)
	t := math.Expm1(size)
	switch {
	case size < 1:
		return math.Copysign(2*t-t*t/(t+1), x) / 2
	case size < hyperbolicLimit:
		return math.Copysign(t+t/(t+1), x) / 2
	}
	return math.Copysign(cosh(x), x)
}

func cosh(x float64) float64 {
	size := math.Abs(x)
	switch {
	case size < math.Ln2/2:
		t := math.Expm1(size)
		return 1 + t*t/(2*(1+t))
	case size < 709:
		t := exp(size)
		return t/2 + 0.5/t
	}
	root := exp(size / 2)
	return root / 2 * root
}

func tanh(x float64) float64 {
	size := math.Abs(x)
	switch {
	case size < 1:
		t := math.Expm1(-2 * size)
		return math.Copysign(-t/(t+2), x)
	case size < hyperbolicLimit:
		return math.Copysign(1-2/(math.Expm1(2*size)+2), x)
	}
	return math.Tanh(x)
}
