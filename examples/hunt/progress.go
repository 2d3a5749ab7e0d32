package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/driftsim/driftsim/props"
)

// progress rewrites one line on a terminal, and adds a line now and then elsewhere.
type progress struct {
	out          io.Writer
	terminal     bool
	campaign     props.Campaign
	began, shown time.Time
	findings     int
}

const eraseLine = "\r\x1b[K"

func newProgress(out io.Writer, c props.Campaign) *progress {
	file, ok := out.(*os.File)
	return &progress{out: out, terminal: ok && term.IsTerminal(int(file.Fd())), campaign: c, began: time.Now(), shown: time.Now()}
}

func (p *progress) update(s *props.Summary) {
	for ; p.findings < len(s.Findings); p.findings++ {
		f := s.Findings[p.findings]
		p.clear()
		fmt.Fprintf(p.out, "run %d breaks %s: saved as %s\n", f.Run, f.Violations[0].Invariant, f.Path)
	}
	switch since := time.Since(p.shown); {
	case p.terminal && since >= 200*time.Millisecond:
		fmt.Fprint(p.out, eraseLine, p.line(s, time.Since(p.began)))
	case since >= 10*time.Second:
		fmt.Fprintln(p.out, p.line(s, time.Since(p.began)))
	default:
		return
	}
	p.shown = time.Now()
}

func (p *progress) clear() {
	if p.terminal {
		fmt.Fprint(p.out, eraseLine)
	}
}

func (p *progress) line(s *props.Summary, spent time.Duration) string {
	c, shards := p.campaign, max(p.campaign.Shards, 1)
	runs, left := fmt.Sprint(s.Runs), c.For-spent
	if c.Runs > 0 {
		total := (c.Runs - c.Shard + shards - 1) / shards
		runs += fmt.Sprint(" of ", total)
		if atThisRate := spent / time.Duration(s.Runs) * time.Duration(total-s.Runs); c.For == 0 || atThisRate < left {
			left = atThisRate
		}
	}
	return fmt.Sprintf("%s runs, %.0f a second, %s, %v left", runs, float64(s.Runs)/spent.Seconds(), plural(len(s.Findings), "finding"), max(left, 0).Round(time.Second))
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
