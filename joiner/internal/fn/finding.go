package fn

// The causes of findings: the places where ksqlDB's answer is wrong and brooklet's is not.
const (
	CauseVariance        = "stddev-samp-variance"
	CauseDistinctByText  = "count-distinct-conflates"
	CauseAverageWraps    = "avg-overflow"
	CauseNullText        = "null-joined-as-text"
	CauseInexactQuotient = "inexact-decimal-quotient"
)
