package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"sync"
	"time"

	"github.com/moby/sys/atomicwriter"

	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/plan"
)

//go:embed page.html
var pageSource string

var pageTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("page").Parse(pageSource)) })

// WriteHTML writes the page to a file. replay is the command that repeats the run.
func (r *Report) WriteHTML(path, replay string) error {
	var html bytes.Buffer
	if err := pageTemplate().Execute(&html, r.page(replay)); err != nil {
		return err
	}
	return atomicwriter.WriteFile(path, html.Bytes(), 0o644)
}

type page struct {
	*Report
	Headline, Setting, Replay, Engine string
	Breaches                          []breach
	chart
	Logs   [][]logLine // for each moment
	Script struct {
		// Most lines of the views stay the same for long, so moments refer to them by number.
		Lines   []string
		Moments []pageMoment
		Start   int
	}
}

type breach struct {
	check.Violation
	Clock, Lead string
	Moment      int
	Calls       []logLine
}

type logLine struct {
	Clock, Who, What string
	Stack            []string
	Moment           int
	Harm             bool
}

type pageMoment struct {
	Clock                         string
	Left, Width                   float64
	Kubernetes, Database, Verdict []int
}

func (r *Report) page(replay string) page {
	p := page{Report: r, Headline: r.headline(), Setting: r.setting(), Replay: replay}
	harm := map[*event]bool{}
	for _, v := range r.Violations {
		if b := r.Record.blameFor(v); b.direct {
			harm[b.calls[0]] = true
		}
	}
	var a axis
	line := func(e *event) logLine { return logLine{clock(e.at), e.who, e.what, e.stack(), a.moment(e.at), harm[e]} }
	if r.Record != nil && len(r.Record.frames) > 0 {
		a = r.axis()
		p.chart, p.Logs = r.chart(a), make([][]logLine, len(a.times))
		for _, e := range r.Record.log {
			p.Logs[a.moment(e.at)] = append(p.Logs[a.moment(e.at)], line(e))
		}
		p.addMoments(a)
	}
	for _, v := range r.Violations {
		blame := r.Record.blameFor(v)
		b := breach{Violation: v, Clock: clock(v.At), Lead: blame.lead, Moment: a.moment(v.At)}
		for _, call := range blame.calls {
			b.Calls = append(b.Calls, line(call))
		}
		p.Breaches = append(p.Breaches, b)
	}
	return p
}

func (p *page) addMoments(a axis) {
	numbers := map[string]int{}
	refer := func(lines []string) []int {
		refs := make([]int, len(lines))
		for i, line := range lines {
			if _, known := numbers[line]; !known {
				numbers[line], p.Script.Lines = len(p.Script.Lines), append(p.Script.Lines, line)
			}
			refs[i] = numbers[line]
		}
		return refs
	}
	// Only the views of breaches and of the end have reads: a read at any other time could change the run.
	judged := map[int]view{a.moment(p.Record.end.at): p.Record.end}
	for _, b := range p.Record.breaches {
		judged[a.moment(b.view.at)] = b.view
	}
	for i, v := range a.views {
		if exact, ok := judged[i]; ok {
			v = exact
			v.now = time.Time{}
		}
		if v.database.Engine != "" {
			p.Engine = v.database.Engine
		}
		c := console{view: v}
		p.Script.Moments = append(p.Script.Moments, pageMoment{
			clock(a.times[i]), a.edges[i], a.edges[i+1] - a.edges[i], refer(c.kubernetes()), refer(c.sql()), refer(c.verdict()),
		})
	}
	p.Script.Start = a.moment(p.shown().at)
}

// NameWidth is how many characters the longest lane's name has, within reason.
func (p page) NameWidth() (n int) {
	for _, l := range p.Lanes {
		n = max(n, len(l.Name))
	}
	return min(n, 40)
}

// Title is the name of the browser's tab.
func (p page) Title() string {
	return fmt.Sprintf("driftsim: %s %s", plan.Noun(p.Plan), plan.Subject(p.Plan).GetName())
}
