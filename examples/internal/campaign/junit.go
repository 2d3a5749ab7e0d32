package campaign

import (
	"encoding/xml"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/props"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Seconds  float64     `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Report  string `xml:",chardata"`
}

// checkJUnitPath keeps a slip from overwriting a manifest, or from showing only after the search.
func checkJUnitPath(path string) error {
	if filepath.Ext(path) != ".xml" {
		return fmt.Errorf("-junit %s: name a file that ends in .xml", path)
	}
	return os.MkdirAll(filepath.Dir(path), 0o755)
}

// writeJUnit has a case for each finding, each reason for doubt, and each rule that had something to judge and held.
func (o outcome) writeJUnit(path string) error {
	suite := junitSuite{Name: "driftsim", Failures: len(o.Findings), Errors: len(o.Inconclusive), Seconds: o.wall.Seconds()}
	held := maps.Clone(o.Rules)
	for _, f := range o.Findings {
		first := f.Violations[0]
		suite.Cases = append(suite.Cases, junitCase{Name: strings.TrimSpace(first.Rule + " " + first.Key), Failure: o.problem(f, first.Message)})
		for _, v := range f.Violations {
			delete(held, v.Rule)
		}
	}
	for i, f := range o.Inconclusive {
		suite.Cases = append(suite.Cases, junitCase{Name: fmt.Sprint("inconclusive ", i+1), Error: o.problem(f, f.Inconclusive)})
	}
	if o.Interrupted {
		suite.Errors++
		suite.Cases = append(suite.Cases, junitCase{Name: "interrupted", Error: &junitProblem{Message: "the search was interrupted"}})
	}
	for _, rule := range slices.Sorted(maps.Keys(held)) {
		if held[rule] > 0 {
			suite.Cases = append(suite.Cases, junitCase{Name: rule})
		}
	}
	for i := range suite.Cases {
		suite.Cases[i].Class = suite.Name
	}
	suite.Tests = len(suite.Cases)
	text, err := xml.MarshalIndent(suite, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, fmt.Appendf(nil, "%s%s\n", xml.Header, text), 0o644)
}

func (o outcome) problem(f *props.Finding, message string) *junitProblem {
	var report strings.Builder
	cli.PrintFinding(&report, f, o.subject.Replay)
	return &junitProblem{Message: message, Report: report.String()}
}
