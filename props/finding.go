package props

import (
	"context"
	"fmt"
	"strings"

	"github.com/driftsim/driftsim/props/internal/plan"
)

// A Finding is the result of a shrunk plan that has been replayed.
type Finding struct {
	*Result
	// Run is the number, from 1, of a campaign's first run with this cause. Runs is how many had it.
	Run, Runs int
	// Path and Page are where the plan and its page were saved, if they were.
	Path, Page string
	// Recurred counts the Replays in which it broke the same rule. Unless
	// they are equal, the operator is not deterministic: it may act in map order.
	Recurred, Replays int

	report   string // if it was read from JSON
	cutShort bool   // the shrinking was
}

func (f *Finding) String() string {
	if f.report != "" {
		return f.report
	}
	text := f.Result.String()
	if f.cutShort {
		text += "\nThe shrinking was cut short, so fewer steps may do.\n"
	}
	switch {
	case f.served && f.Replays > 0:
		text += fmt.Sprintf("The finding recurred in %d of %d replays.\n", f.Recurred, f.Replays)
	case f.Recurred != f.Replays:
		text += fmt.Sprintf("\nIt recurred in only %d of %d replays, so the operator is not deterministic. Does it act in map order?\n", f.Recurred, f.Replays)
	}
	return text
}

// Save writes the plan into dir as [Plan.Save] does and, if an invariant broke, its page
// beside it. replay, which may be nil, returns the command that replays a saved plan.
func (f *Finding) Save(dir string, replay func(path string) string) (err error) {
	f.Path, err = f.Plan.Save(dir)
	if err != nil || len(f.Violations) == 0 {
		return err
	}
	command := ""
	if replay != nil {
		command = replay(f.Path)
	}
	return f.savePage(command)
}

func (f *Finding) savePage(replay string) error {
	page := strings.TrimSuffix(f.Path, plan.Suffix) + ".html"
	err := f.WriteHTML(page, replay)
	if err == nil {
		f.Page = page
	}
	return err
}

// confirm shrinks a failed result for as long as shrinking lasts, and replays what is left unless ctx ends.
func (t *tester) confirm(ctx, shrinking context.Context, failed *Result, workers int) (*Finding, error) {
	if len(failed.Violations) == 0 {
		explained, err := t.explain(ctx, failed)
		return &Finding{Result: explained}, err
	}
	shrunk, err := t.shrink(shrinking, failed, workers)
	if err != nil {
		return nil, err
	}
	const replays = 3
	finding := &Finding{Result: shrunk, cutShort: shrinking.Err() != nil}
	for range replays {
		// Its last replay may have passed, and then there is nothing to explain it with yet.
		unexplained := finding.record == nil
		again, err := t.run(ctx, shrunk.Plan, t.options(unexplained))
		if ctx.Err() != nil {
			break
		} else if err != nil {
			return nil, err
		}
		finding.Replays++
		if again.has(failed.Violations[0]) {
			finding.Recurred++
			if unexplained {
				finding.Result = again
			}
		}
	}
	return finding, nil
}
