package sqltest

import (
	"encoding/xml"
	"io"
	"strconv"
	"strings"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Type    Status `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

func (c *junitCounts) count(status Status) {
	c.Tests++
	switch status {
	case Fail:
		c.Failures++
	case Unsupported:
		c.Errors++
	}
}

// WriteJUnit writes results as JUnit XML, a suite for each file. An unsupported run is an error, not a skip, since it does not pass.
func WriteJUnit(w io.Writer, results []Result) error {
	var report junitReport
	suites := map[string]*junitSuite{}
	for _, result := range results {
		suite := suites[result.File]
		if suite == nil {
			suite = &junitSuite{Name: result.File}
			suites[result.File], report.Suites = suite, append(report.Suites, suite)
		}
		c := junitCase{
			Name: result.ID(), Class: result.File, Output: strings.Join(result.Findings, "\n"),
			Seconds: strconv.FormatFloat(result.Elapsed.Seconds(), 'f', 3, 64),
		}
		message, _, _ := strings.Cut(result.Detail, "\n")
		switch problem := (&junitProblem{result.Status, message, result.Detail}); result.Status {
		case Fail:
			c.Failure = problem
		case Unsupported:
			c.Error = problem
		}
		suite.Cases = append(suite.Cases, c)
		suite.count(result.Status)
		report.count(result.Status)
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}
