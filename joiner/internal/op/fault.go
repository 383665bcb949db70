package op

// Fault tells of a record that could not be used, or used as ksqlDB would.
type Fault struct {
	Kind    FaultKind
	Cause   string // a stable name, such as "null-key"
	Message string

	// The input record that led to the fault.
	Topic     string
	Partition int32
	Offset    int64

	// For an Undecodable record: whether it was the key, and the bytes, which are borrowed.
	InKey bool
	Data  []byte
}

// FaultKind says what became of the record.
type FaultKind uint8

const (
	// Undecodable records are skipped.
	Undecodable FaultKind = iota
	// Skipped records were decoded, but could not be used.
	Skipped
	// RowError means that an expression failed and gave null; the row went on.
	RowError
	// Finding means that the answer is right, where ksqlDB would lose or garble data.
	Finding
)

// The causes that the operators and tasks report. Functions add their own findings.
const (
	CauseUndecodable   = "undecodable"
	CauseNullKey       = "null-key"
	CauseNullValue     = "null-value"
	CauseBadTimestamp  = "bad-timestamp"
	CauseLate          = "late"
	CauseExpression    = "expression"
	CauseExpired       = "expired"
	CauseMisplacedKey  = "misplaced-key"
	CauseWindowLost    = "final-window-lost"
	CauseRekeyedDelete = "delete-lost"
	CauseDeleteLost    = "delete-skipped"
)
