package campaign

import (
	"fmt"
	"io"
	"math"
	"time"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/props"
)

// progress tells of each finding as it comes, and how far the search is.
type progress struct {
	*cli.StatusLine
	out      io.Writer
	campaign props.Campaign
	began    time.Time
	findings int
}

func newProgress(out io.Writer, c props.Campaign) *progress {
	return &progress{StatusLine: cli.NewStatusLine(out), out: out, campaign: c, began: time.Now()}
}

func (p *progress) update(s *props.Summary) {
	for ; p.findings < len(s.Findings); p.findings++ {
		f := s.Findings[p.findings]
		p.Clear()
		fmt.Fprintf(p.out, "run %d breaks %s: saved as %s\n", f.Run, f.Violations[0].Invariant, f.Path)
	}
	p.Show(func() string { return p.line(s, time.Since(p.began)) })
}

func (p *progress) line(s *props.Summary, spent time.Duration) string {
	c, shards := p.campaign, max(p.campaign.Shards, 1)
	runs, left := plural(s.Runs, "run"), c.For-spent
	if c.Runs > 0 {
		total := (c.Runs - c.Shard + shards - 1) / shards
		runs = fmt.Sprintf("%d of %s", s.Runs, plural(total, "run"))
		if atThisRate := spent / time.Duration(s.Runs) * time.Duration(total-s.Runs); c.For == 0 || atThisRate < left {
			left = atThisRate
		}
	}
	return fmt.Sprintf("%s, %.3g a second, %s, %v left", runs, math.Round(10*float64(s.Runs)/spent.Seconds())/10, plural(len(s.Findings), "finding"), max(left, 0).Round(time.Second))
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
