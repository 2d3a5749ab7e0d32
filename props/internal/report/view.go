package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// A view is what Kubernetes and the database said at one moment.
type view struct {
	at            time.Duration
	kind          string
	subject       state.Ref
	status        state.Saying
	gone          bool
	requests      []request
	instances     []string
	pods          map[string]*corev1.Pod
	database      model.Database
	answers       []model.Answer
	disagreements []state.Disagreement
	warnings      []string // of the pods that are not ready

	// A frame of the record has neither of these.
	now   time.Time
	reads []model.Read
}

type request struct {
	name string
	state.Saying
}

func (r *Record) view(reads []model.Read) view {
	v := r.frame(r.state.Now())
	v.now, v.answers, v.reads = time.Now(), r.show(), reads
	return v
}

func (r *Record) show() []model.Answer {
	return r.state.World.Show(r.state.Ref.Namespace, r.state.Database.Name)
}

// frame returns the part of a view that the state has at hand. It asks the world nothing.
func (r *Record) frame(at time.Duration) view {
	s := r.state
	v := view{
		at: at, kind: r.kind, subject: s.Ref, instances: s.Instances(), gone: s.Gone,
		pods: maps.Clone(s.Pods), database: s.Database, disagreements: s.Disagreements(),
	}
	v.status, _ = s.Shape.Says(s.Resource)
	if s.Gone {
		v.status = state.Saying{Phase: "deleted", Text: "deleted"}
	}
	for _, name := range v.instances {
		if pod := s.Pods[name]; pod != nil && !state.Ready(pod) && s.Warnings[pod.UID] != nil {
			v.warnings = append(v.warnings, name+": "+check.FirstLine(s.Warnings[pod.UID].Message))
		}
	}
	for _, obj := range s.Shape.Requests() {
		said, _ := s.Shape.Says(obj)
		v.requests = append(v.requests, request{obj.GetName(), said})
	}
	return v
}

// troubled reports whether the view has anything to mark.
func (v view) troubled() bool {
	return len(v.disagreements) > 0 || slices.ContainsFunc(v.reads, func(r model.Read) bool { return !r.OK() })
}

const mark = "!"

func marker(marked bool) string {
	if marked {
		return mark
	}
	return " "
}

// problem returns what is wrong with an instance, or "".
func (v view) problem(instance string) string {
	if i := slices.IndexFunc(v.disagreements, func(d state.Disagreement) bool { return d.Instance == instance }); i >= 0 {
		return v.disagreements[i].What
	}
	return ""
}

func (v view) statusLines() []string {
	lines := []string{fmt.Sprintf("  %s %s: %s", v.kind, v.subject.Name, check.FirstLine(v.status.Text))}
	for _, r := range v.requests {
		lines = append(lines, fmt.Sprintf("  request %s: %s", r.name, check.FirstLine(r.Text)))
	}
	return lines
}

func (v view) warningLines() (lines []string) {
	for _, warning := range v.warnings {
		lines = append(lines, mark+" last warning of "+warning)
	}
	return lines
}

func (v view) readLines() (lines []string) {
	for _, read := range v.reads {
		lines = append(lines, fmt.Sprintf("%s read %s: %s", marker(!read.OK()), read.Table, strings.TrimSpace(state.Outcome(read))))
	}
	return lines
}

// sideBySide is the short form, with a line for each instance, for a run that has no finding.
func (v view) sideBySide() string {
	beside := func(cell string) string {
		if v.database.Engine == "" {
			return ""
		}
		return "| " + cell
	}
	rows := [][]string{{"  ", "Kubernetes", beside(v.database.Engine), ""}}
	for _, name := range v.instances {
		why := v.problem(name)
		if why != "" {
			why = "<- " + why
		}
		rows = append(rows, []string{marker(why != "") + " " + name, podCell(v.pods[name]), beside(memberCell(v.database.Member(name))), why})
	}
	return paragraphs(v.statusLines(), align(rows, "  "), append(v.warningLines(), v.readLines()...))
}

func podCell(pod *corev1.Pod) string {
	if pod == nil {
		return "no pod"
	}
	row := sim.PodRow(pod)
	return strings.TrimSpace(fmt.Sprintf("%d/%d %s %s", row.Ready, row.Containers, row.Status, row.Role))
}

func memberCell(m model.Member) string {
	if !m.Registered {
		return "not registered"
	}
	cell := fmt.Sprintf("%s, alive: %t", m.Role, m.Alive)
	if m.Draining {
		cell += ", draining"
	}
	if m.Shards > 0 {
		cell += fmt.Sprintf(", %d shards", m.Shards)
	}
	return cell
}
