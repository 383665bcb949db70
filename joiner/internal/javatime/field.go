package javatime

import "time"

// field is a number that a pattern letter stands for. Weeks are those of the
// United States: they start on Sunday, and the first has January 1.
type field uint8

const (
	era field = iota
	year
	yearOfEra
	weekYear
	quarter
	month
	weekOfYear
	weekOfMonth
	alignedDay // the day's place in its month, counted in sevens
	dayOfYear
	dayOfMonth
	julianDay    // modified: days since 1858-11-17
	weekday      // Monday is 1
	localWeekday // Sunday is 1

	afternoon
	hourOfDay
	clockHourOfDay
	hourOfHalfDay
	clockHourOfHalfDay
	minute
	second
	nanosecond
	milliOfDay
	nanoOfDay

	fieldCount
)

const (
	secondsPerDay    = 24 * 60 * 60
	nanosPerDay      = secondsPerDay * int64(time.Second)
	julianDayOfEpoch = 40587
	maxYear          = 292_000_000 // nearly all that epoch milliseconds can hold
)

func (f field) isDate() bool { return f < afternoon }

// fieldOf returns the field of a pattern letter.
func fieldOf(letter byte) (field, bool) {
	const letters = "GuyYQMwWFDdgEeaHkKhmsnAN" // in the order of the fields
	switch letter {
	case 'L':
		return month, true
	case 'q':
		return quarter, true
	case 'c':
		return localWeekday, true
	case 'S':
		return nanosecond, true
	case 'B':
		return afternoon, true
	}
	for f := range fieldCount {
		if letters[f] == letter {
			return f, true
		}
	}
	return 0, false
}

func (f field) bounds() (low, high int64) {
	switch f {
	case era, afternoon:
		return 0, 1
	case year, weekYear:
		return -maxYear, maxYear
	case yearOfEra:
		return 1, maxYear
	case quarter:
		return 1, 4
	case month:
		return 1, 12
	case clockHourOfHalfDay:
		return 0, 12
	case weekOfYear:
		return 1, 53
	case weekOfMonth:
		return 0, 6
	case dayOfYear:
		return 1, 366
	case dayOfMonth:
		return 1, 31
	case julianDay:
		return -maxYear * 365, maxYear * 365
	case weekday, localWeekday, alignedDay:
		return 1, 7
	case hourOfDay, clockHourOfDay:
		return 0, 24
	case hourOfHalfDay:
		return 0, 11
	case nanosecond:
		return 0, 999_999_999
	case milliOfDay:
		return 0, secondsPerDay*1000 - 1
	case nanoOfDay:
		return 0, nanosPerDay - 1
	}
	return 0, 59
}

// civil is a time with its calendar worked out once.
type civil struct {
	time.Time
	year, month, day, hour, minute, second int
}

func civilOf(t time.Time) civil {
	c := civil{Time: t}
	var m time.Month
	c.year, m, c.day = t.Date()
	c.month = int(m)
	c.hour, c.minute, c.second = t.Clock()
	return c
}

func dateOf(year, month, day int64) time.Time {
	return time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
}

func (c *civil) get(f field) int64 {
	switch f {
	case nanoOfDay:
		return int64(c.hour*3600+c.minute*60+c.second)*int64(time.Second) + int64(c.Nanosecond())
	case milliOfDay:
		return c.get(nanoOfDay) / int64(time.Millisecond)
	case julianDay:
		return dateOf(int64(c.year), int64(c.month), int64(c.day)).Unix()/secondsPerDay + julianDayOfEpoch
	}
	return int64(c.small(f))
}

func (c *civil) small(f field) int {
	switch f {
	case era:
		return min(max(c.year, 0), 1)
	case year:
		return c.year
	case yearOfEra:
		return max(c.year, 1-c.year)
	case weekYear:
		return c.saturday().Year()
	case quarter:
		return (c.month + 2) / 3
	case month:
		return c.month
	case weekOfYear:
		return (c.saturday().YearDay() + 6) / 7
	case weekOfMonth:
		return (c.day - int(c.Weekday()) + 12) / 7
	case alignedDay:
		return (c.day-1)%7 + 1
	case dayOfYear:
		return c.YearDay()
	case dayOfMonth:
		return c.day
	case weekday:
		return (int(c.Weekday())+6)%7 + 1
	case localWeekday:
		return int(c.Weekday()) + 1
	case afternoon:
		return c.hour / 12
	case hourOfDay:
		return c.hour
	case clockHourOfDay:
		return (c.hour+23)%24 + 1
	case hourOfHalfDay:
		return c.hour % 12
	case clockHourOfHalfDay:
		return (c.hour+11)%12 + 1
	case minute:
		return c.minute
	case second:
		return c.second
	}
	return c.Nanosecond()
}

// saturday returns the end of c's week, whose year the week belongs to.
func (c *civil) saturday() time.Time {
	return dateOf(int64(c.year), int64(c.month), int64(c.day+6-int(c.Weekday())))
}

// inWeek returns a day of the nth week that has a day of the month or year that begins at first.
func inWeek(first time.Time, week int64, day time.Weekday) time.Time {
	return first.AddDate(0, 0, int(week-1)*7+int(day-first.Weekday()))
}
