package fn

// The causes of findings: the places where ksqlDB's answer is wrong and brooklet's is not.
const (
	causeVariance        = "stddev-samp-variance"
	causeDistinctByText  = "count-distinct-conflates"
	causeAverageWraps    = "avg-overflow"
	CauseNullText        = "null-joined-as-text"
	CauseInexactQuotient = "inexact-decimal-quotient"
)
