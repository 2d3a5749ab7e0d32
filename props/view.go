package props

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// A view is what Kubernetes and the database said at one moment.
type view struct {
	at            time.Duration
	kind          string
	subject       client.Object
	gone          bool
	requests      []*model.OpsRequest
	instances     []string
	pods          map[string]*corev1.Pod
	database      model.Database
	answers       []model.Answer // not in a lean run
	disagreements []disagreement
	warnings      []string // of the pods that are not ready

	// A scene of the history has neither of these.
	now   time.Time
	reads []model.Read
}

func (j *judge) view() view {
	v := j.scene(j.world.Elapsed())
	if v.now = time.Now(); j.history != nil {
		v.answers = j.answers()
	}
	if !j.anyStopped() && !j.terminating() {
		v.reads = j.world.Read(j.subject.GetNamespace(), j.databaseName())
	}
	return v
}

func (j *judge) answers() []model.Answer {
	return j.world.Show(j.subject.GetNamespace(), j.database.Name)
}

// scene returns the part of a view that the judge has at hand. It asks the world nothing.
func (j *judge) scene(at time.Duration) view {
	v := view{
		at: at, kind: j.result.Plan.kind(), subject: j.subject, instances: j.instances(), gone: j.gone,
		pods: maps.Clone(j.pods), database: j.database, disagreements: j.disagreements(),
	}
	for _, name := range v.instances {
		if pod := j.pods[name]; pod != nil && !podReady(pod) && j.warnings[pod.UID] != "" {
			v.warnings = append(v.warnings, name+": "+j.warnings[pod.UID])
		}
	}
	for _, r := range j.requests {
		v.requests = append(v.requests, r.OpsRequest)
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
	if i := slices.IndexFunc(v.disagreements, func(d disagreement) bool { return d.instance == instance }); i >= 0 {
		return v.disagreements[i].what
	}
	return ""
}

func (v view) statusLines() []string {
	lines := []string{fmt.Sprintf("  %s %s: %s", v.kind, v.subject.GetName(), v.status())}
	for _, r := range v.requests {
		lines = append(lines, fmt.Sprintf("  request %s: %s", r.Name, requestStatus(r)))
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
		lines = append(lines, fmt.Sprintf("%s read %s: %s", marker(!read.OK()), read.Table, strings.TrimSpace(outcome(read))))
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

func (v view) status() string {
	switch cluster, ok := v.subject.(*model.Cluster); {
	case v.gone:
		return "deleted"
	case ok:
		return strings.TrimSuffix(string(cluster.Status.Phase)+": "+cluster.Status.Message(), ": ")
	}
	return summarize(v.subject)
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
