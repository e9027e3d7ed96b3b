package report

import (
	"cmp"
	"encoding/xml"
	"io"
	"strings"

	"kindsoak/results"
	"kindsoak/results/compare"
	"kindsoak/results/history"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Skipped *junitMessage `xml:"skipped"`
	Error   *junitMessage `xml:"error"`
	Failure *junitMessage `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// add records what could not be told as an error, so that it reads as neither a pass nor a regression.
func (s *junitSuite) add(id history.CellID, verdict results.Verdict, message, output string) {
	c := junitCase{Class: s.Name + "." + strings.ReplaceAll(id.Kubernetes, ".", "_"), Name: id.Workload + "/" + string(id.Route), Output: output}
	if id.Kubernetes == "" {
		c.Class, c.Name = s.Name, message
	}
	switch s.Tests++; verdict {
	case results.Fail:
		c.Failure, s.Failures = &junitMessage{message, output}, s.Failures+1
	case results.Invalid:
		c.Error, s.Errors = &junitMessage{message, output}, s.Errors+1
	case results.Skipped:
		c.Skipped, s.Skipped = &junitMessage{Message: message}, s.Skipped+1
	case results.Pass:
	}
	s.Cases = append(s.Cases, c)
}

func writeJUnit(w io.Writer, s Subject) error {
	var suites []*junitSuite
	if s.Run != nil {
		suites = append(suites, runSuite(s.Run))
	}
	if s.Comparison != nil {
		suites = append(suites, comparisonSuite(s.Comparison, s.Lenient))
	}
	return writeSuites(w, suites...)
}

func writeSuites(w io.Writer, suites ...*junitSuite) error {
	all := junitSuites{Suites: suites}
	for _, suite := range suites {
		all.junitCounts = junitCounts{all.Tests + suite.Tests, all.Failures + suite.Failures, all.Errors + suite.Errors}
	}
	data, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(data)+"\n")
	}
	return err
}

func runSuite(run *results.Report) *junitSuite {
	suite := &junitSuite{Name: "kindsoak." + run.Suite}
	for _, cell := range run.Cells {
		output := document{parts: []part{{table: cellTable([]results.Cell{cell}), notes: cellNotes(cell, map[string]bool{})}}, verdict: string(cell.Verdict), replay: replayCommand(run)}
		suite.add(cell.CellID, cell.Verdict, strings.Join(cell.Reasons, "; "), output.text())
	}
	for _, problem := range run.Problems {
		suite.add(history.CellID{}, results.Invalid, problem, "")
	}
	return suite
}

func comparisonSuite(c *compare.Comparison, lenient bool) *junitSuite {
	suite := &junitSuite{Name: "kindsoak.comparison"}
	untold := map[bool]results.Verdict{false: results.Invalid, true: results.Skipped}[lenient]
	verdicts := map[compare.Verdict]results.Verdict{compare.Same: results.Pass, compare.Improved: results.Pass, compare.Regressed: results.Fail, compare.Inconclusive: untold}
	for _, cell := range c.Cells {
		message := cmp.Or(cell.NotCompared, strings.Join(whatChanged(cell), ", "), verdictWords(cell.Verdict, cell.FaultsNeeded))
		suite.add(cell.CellID, verdicts[cell.Verdict], message, comparisonTable([]compare.Cell{cell}, true).text())
	}
	for _, problem := range c.Problems {
		suite.add(history.CellID{}, untold, problem, "")
	}
	return suite
}
