package props

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
)

// A view is what Kubernetes and the database said at one moment.
type view struct {
	at            time.Duration
	kind          string
	subject       client.Object
	gone          bool
	requests      []*model.OpsRequest
	instances     []string
	pods          []model.Pod
	database      model.Database
	reads         []model.Read
	disagreements []disagreement
	warnings      []string // of the pods that are not ready
}

func (j *judge) view() view {
	v := view{
		at: j.world.Elapsed(), kind: j.result.Plan.kind(), subject: j.subject, instances: j.instances(), gone: j.gone,
		pods: j.world.Snapshot().Pods, database: j.database, disagreements: j.disagreements(),
	}
	if !j.anyStopped() && !j.terminating() {
		v.reads = j.world.Read(j.subject.GetNamespace(), j.databaseName())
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

func (v view) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "  %s %s: %s\n", v.kind, v.subject.GetName(), v.status())
	for _, r := range v.requests {
		fmt.Fprintf(&text, "  request %s: %s\n", r.Name, requestStatus(r))
	}
	text.WriteString("\n")

	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	beside := func(cell string) string {
		if v.database.Engine == "" {
			return ""
		}
		return "| " + cell
	}
	fmt.Fprintf(columns, "  \tKubernetes\t%s\t\n", beside(v.database.Engine))
	for _, name := range v.instances {
		marker, why := " ", ""
		if i := slices.IndexFunc(v.disagreements, func(d disagreement) bool { return d.instance == name }); i >= 0 {
			marker, why = mark, "<- "+v.disagreements[i].what
		}
		fmt.Fprintf(columns, "%s %s\t%s\t%s\t%s\n", marker, name, v.podCell(name), beside(memberCell(v.database.Member(name))), why)
	}
	_ = columns.Flush() // into memory
	for line := range strings.Lines(table.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}

	if len(v.warnings)+len(v.reads) > 0 {
		text.WriteString("\n")
	}
	for _, warning := range v.warnings {
		fmt.Fprintf(&text, "%s last warning of %s\n", mark, warning)
	}
	for _, read := range v.reads {
		marker := " "
		if !read.OK() {
			marker = mark
		}
		fmt.Fprintf(&text, "%s read %s: %s\n", marker, read.Table, strings.TrimSpace(outcome(read)))
	}
	return text.String()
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

func (v view) podCell(name string) string {
	for _, pod := range v.pods {
		if pod.Name == name && pod.Namespace == v.subject.GetNamespace() {
			return strings.TrimSpace(fmt.Sprintf("%d/%d %s %s", pod.Ready, pod.Containers, pod.Status, pod.Role))
		}
	}
	return "no pod"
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
