package javatime

import (
	"cmp"
	"errors"
	"time"
)

var errDisagree = errors.New("its parts contradict one another")

// ParseInstant reads text as epoch milliseconds. What the pattern leaves out comes from
// 1970-01-01T00:00, and a zone or offset in the text outranks z.
func (l *Layout) ParseInstant(text string, z Zone) (int64, error) {
	var p parsed
	r, err := l.resolve(&p, text)
	if err != nil {
		return 0, err
	}
	if !r.hasDate {
		if r.date, err = p.partialDate(); err != nil {
			return 0, mismatch(text, l.pattern, err)
		}
		r.nanos %= nanosPerDay
	}
	seconds := r.date.Unix() + r.nanos/int64(time.Second)
	switch {
	case p.hasOffset:
		seconds -= int64(p.offset)
	case p.zone.location != nil:
		seconds = p.zone.instant(seconds)
	default:
		seconds = z.instant(seconds)
	}
	return seconds*1000 + r.nanos/int64(time.Millisecond)%1000, nil
}

// ParseDate reads text, which has a whole date, as epoch days.
func (l *Layout) ParseDate(text string) (int64, error) {
	var p parsed
	r, err := l.resolve(&p, text)
	if err == nil && !r.hasDate {
		err = mismatch(text, l.pattern, errors.New("a date needs a year, a month and a day"))
	}
	return r.date.Unix()/secondsPerDay + r.nanos/nanosPerDay, err
}

// ParseTime reads text, which has an hour and no date, as milliseconds of the day.
func (l *Layout) ParseTime(text string) (int64, error) {
	var p parsed
	r, err := l.resolve(&p, text)
	switch {
	case err != nil:
	case p.seen&(1<<afternoon-1) != 0:
		err = mismatch(text, l.pattern, errors.New("a time has no date: remove that from the pattern"))
	case !r.hasTime:
		err = mismatch(text, l.pattern, errors.New("a time needs H, or h with a; and s needs m"))
	}
	return r.nanos % nanosPerDay / int64(time.Millisecond), err
}

// resolved is the date and the time that a text's fields add up to.
type resolved struct {
	date             time.Time
	nanos            int64 // of the day; a whole day for 24:00
	hasDate, hasTime bool  // whether they are complete
}

func (l *Layout) resolve(p *parsed, text string) (r resolved, err error) {
	if err = l.read(p, text); err == nil {
		r.date, r.hasDate, err = p.date()
	}
	if err == nil {
		r.nanos, r.hasTime, err = p.clock()
	}
	if err != nil {
		return resolved{}, mismatch(text, l.pattern, err)
	}
	return r, nil
}

// agreesWith reports whether each field of a range that was read has t's value.
func (p *parsed) agreesWith(t time.Time, first, last field) bool {
	c := civilOf(t)
	for f := first; f <= last; f++ {
		if p.has(f) && p.values[f] != c.get(f) {
			return false
		}
	}
	return true
}

func (p *parsed) year() (int64, bool) {
	switch {
	case p.has(year):
		return p.values[year], true
	case p.has(era) && p.values[era] == 0:
		return 1 - p.values[yearOfEra], p.has(yearOfEra)
	}
	return p.values[yearOfEra], p.has(yearOfEra)
}

func (p *parsed) weekday() (time.Weekday, bool) {
	if p.has(localWeekday) {
		return time.Weekday(p.values[localWeekday] - 1), true
	}
	return time.Weekday(p.values[weekday] % 7), p.has(weekday)
}

// clampedDate takes a day past the end of its month as the month's last.
func clampedDate(year, month, day int64) time.Time {
	t := dateOf(year, month, day)
	if day > 28 && t.Day() != int(day) {
		return t.AddDate(0, 0, -t.Day())
	}
	return t
}

func (p *parsed) date() (t time.Time, complete bool, err error) {
	y, hasYear := p.year()
	day, hasWeekday := p.weekday()
	switch v := &p.values; {
	case hasYear && p.has(month) && p.has(dayOfMonth):
		t = clampedDate(y, v[month], v[dayOfMonth])
		v[dayOfMonth] = int64(t.Day())
	case hasYear && p.has(dayOfYear):
		t = dateOf(y, 1, v[dayOfYear])
	case p.has(weekYear) && p.has(weekOfYear) && hasWeekday:
		t = inWeek(dateOf(v[weekYear], 1, 1), v[weekOfYear], day)
		if c := civilOf(t); c.get(weekYear) > v[weekYear] { // a year without a 53rd week gives its last
			t, v[weekOfYear] = t.AddDate(0, 0, -7), v[weekOfYear]-1
		}
	case hasYear && p.has(month) && p.has(weekOfMonth) && hasWeekday:
		t = inWeek(dateOf(y, v[month], 1), v[weekOfMonth], day)
	case p.has(julianDay):
		t = time.Unix((v[julianDay]-julianDayOfEpoch)*secondsPerDay, 0).UTC()
	default:
		return t, false, nil
	}
	if !p.agreesWith(t, era, localWeekday) {
		return t, false, errDisagree
	}
	return t, true, nil
}

// partialDate puts the fields that there are into 1970-01-01, smallest first, as ksqlDB does.
func (p *parsed) partialDate() (time.Time, error) {
	t := dateOf(1970, 1, 1) // a Thursday
	if day, ok := p.weekday(); ok {
		t = t.AddDate(0, 0, (int(day)+6)%7-3)
	}
	if p.has(dayOfMonth) {
		t = dateOf(int64(t.Year()), int64(t.Month()), p.values[dayOfMonth])
	}
	if p.has(dayOfYear) {
		if p.values[dayOfYear] == 366 {
			return t, errors.New("day 366 needs a year")
		}
		t = dateOf(int64(t.Year()), 1, p.values[dayOfYear])
	}
	if p.has(month) {
		t = clampedDate(int64(t.Year()), p.values[month], int64(t.Day()))
	}
	if y, ok := p.year(); ok {
		t = clampedDate(y, int64(t.Month()), int64(t.Day()))
	}
	return t, nil
}

func (p *parsed) clock() (nanos int64, complete bool, err error) {
	v := &p.values
	v[clockHourOfDay], v[clockHourOfHalfDay] = cmp.Or(v[clockHourOfDay], 24), cmp.Or(v[clockHourOfHalfDay], 12) // Java takes 0 for these too
	hour, hasHour := v[hourOfDay], true
	switch {
	case p.has(nanoOfDay):
		nanos = v[nanoOfDay]
	case p.has(milliOfDay):
		nanos = v[milliOfDay] * int64(time.Millisecond)
	case p.has(hourOfDay):
	case p.has(clockHourOfDay):
		hour = v[clockHourOfDay] % 24
	default:
		hour = max(v[hourOfHalfDay], v[clockHourOfHalfDay]%12) + 12*v[afternoon]
		hasHour = p.has(afternoon) && (p.has(hourOfHalfDay) || p.has(clockHourOfHalfDay))
	}
	if !p.has(nanoOfDay) && !p.has(milliOfDay) {
		nanos = (hour*3600+v[minute]*60+v[second])*int64(time.Second) + v[nanosecond]
		hasHour = hasHour && (p.has(minute) || !p.has(second)) && (p.has(second) || !p.has(nanosecond))
	}
	if nanos > nanosPerDay {
		return 0, false, errors.New("no time comes after 24:00")
	}
	if hasHour && nanos < nanosPerDay && !p.agreesWith(time.Unix(0, nanos).UTC(), afternoon, nanoOfDay) {
		return 0, false, errDisagree
	}
	return nanos, hasHour, nil
}
