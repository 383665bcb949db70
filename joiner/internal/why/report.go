package why

import "slices"

// Question says what to explain. The zero value asks for a summary of the recent records.
type Question struct {
	// Key picks the records that have this key, or are joined on it.
	Key string `json:"key,omitempty"`
	// Record picks one record.
	Record *Place `json:"record,omitempty"`
	// All lists every recent record in Report.Records, with the older table rows that they met.
	All bool `json:"all,omitempty"`
	// Partners also lists the older records that the listed ones met or just missed, up to Recent of them.
	Partners bool `json:"partners,omitempty"`
	// Recent is how many of each input's newest records are explained. The default is defaultRecent.
	Recent int `json:"recent,omitempty"`
	// Search is how many older records of each input are searched for the keys of those. The
	// default is defaultSearch; a negative number searches none.
	Search int `json:"search,omitempty"`
}

// The defaults and the limits of a Question.
const (
	defaultRecent = 10_000
	maxRecent     = 200_000
	defaultSearch = 2_000_000
	maxSearch     = 100_000_000
)

// Place is where a record is.
type Place struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
}

// The causes for which a record gives no row, or a padded one. The engine's own faults, such
// as undecodable, null-value and bad-timestamp, are causes too.
const (
	NoSuchKey       = "no-such-key"
	KeyArrivedLater = "key-arrived-later"
	KeyDeleted      = "key-deleted"
	NullKey         = "null-key"
	MisplacedKey    = "misplaced-key"
	KeyLooksAlike   = "key-looks-alike"
	OutsideWindow   = "outside-window"
	WindowOpen      = "window-open"
	Filtered        = "filtered"
	BeforeStart     = "before-start"
)

// What became of a record.
const (
	Matched = "matched" // every join found it a partner
	Missed  = "missed"  // a join found none; it has a cause
	Dropped = "dropped" // it was skipped or filtered; it has a cause
	Stored  = "stored"  // a table's row that waits to be looked up, or a tombstone
	Passed  = "passed"  // it went through a query that has no join
	Pending = "pending" // the query has yet to read it
)

// Record is an input record, with what became of it.
type Record struct {
	Place
	Input string `json:"input"` // the stream or table
	Time  int64  `json:"time"`  // its event time, in milliseconds
	// Key, Value and JoinKey are text for people, cut if long; nil stands for null.
	Key     *string `json:"key"`
	Value   *string `json:"value"`
	JoinKey *string `json:"joinKey"`

	Outcome string `json:"outcome"`
	Cause   string `json:"cause,omitempty"`
	Message string `json:"message"`
	// Rows are the first results that it is part of, each a JSON object, and RowCount counts them all.
	Rows     []string `json:"rows,omitempty"`
	RowCount int      `json:"rowCount"`
	// Met are the first records that it was joined with; Near those that the message speaks of.
	Met  []Place `json:"met,omitempty"`
	Near []Place `json:"near,omitempty"`
}

// Report explains one query.
type Report struct {
	Query  string  `json:"query"`
	Inputs []Input `json:"inputs"` // from left to right
	Joins  []Join  `json:"joins,omitempty"`
	// Causes counts the explained records by input and cause, the commonest first.
	Causes   []Cause   `json:"causes,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	// Records are those that the question picked, in the order in which they were processed.
	Records []Record `json:"records,omitempty"`
	// Notes say where the answer rests on a part of the topics.
	Notes []string `json:"notes,omitempty"`
}

// Input sums up the explained records of a stream or table.
type Input struct {
	Name        string `json:"name"`
	Topic       string `json:"topic"`
	Table       bool   `json:"table"`
	Partitions  int    `json:"partitions"`
	Partitioner string `json:"partitioner,omitempty"`
	// Outcomes counts the records by Outcome.
	Outcomes map[string]int `json:"outcomes"`
	// Partial is set if the topic has older records than those that were read.
	Partial bool `json:"partial,omitempty"`
}

// Join describes one step of a query's joins.
type Join struct {
	Kind  string `json:"kind"` // stream-stream, stream-table, table-table or foreign-key
	Type  string `json:"type"` // INNER, LEFT, RIGHT or FULL
	Left  string `json:"left"`
	Right string `json:"right"`
	On    string `json:"on"`
	// Window is set for a stream-stream join.
	Window *Window `json:"window,omitempty"`
}

// Window says that a left record at time t meets the right ones from t-Before to t+After, in milliseconds.
type Window struct {
	Before int64 `json:"before"`
	After  int64 `json:"after"`
	Grace  int64 `json:"grace"`
	// Holds is set if a padded row waits until its window has closed.
	Holds bool `json:"holds"`
	// StreamTimes has the latest time that the join has seen, by partition.
	StreamTimes map[int32]int64 `json:"streamTimes"`
}

// Cause is the records of one input that have one cause.
type Cause struct {
	Cause    string   `json:"cause"`
	Input    string   `json:"input"`
	Count    int      `json:"count"`
	Examples []Record `json:"examples"` // the newest
}

// Finding is something to know of topics or declarations as a whole.
type Finding struct {
	Cause   string `json:"cause"`
	Message string `json:"message"`
	// Subject is the topic or query that it is about.
	Subject string `json:"subject"`
	// Problem is set if rows are lost or garbled, or would be in ksqlDB.
	Problem bool `json:"problem"`
}

// Answer has a report for each query that writes a stream or table.
type Answer []Report

// Causes returns the names of the causes and findings, each once, in alphabetical order.
func (a Answer) Causes() []string {
	var names []string
	for _, report := range a {
		for _, cause := range report.Causes {
			names = append(names, cause.Cause)
		}
		for _, finding := range report.Findings {
			names = append(names, finding.Cause)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
