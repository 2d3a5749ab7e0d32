package props

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/driftsim/driftsim/model"
)

// A view is what Kubernetes and the database said at one moment.
type view struct {
	at            time.Duration
	cluster       *model.Cluster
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
		at: j.world.Elapsed(), cluster: j.cluster, instances: j.instances(), gone: j.gone,
		pods: j.world.Snapshot().Pods, database: j.database, disagreements: j.disagreements(),
	}
	if !j.anyStopped() && !j.terminating() {
		v.reads = j.world.Read(j.cluster.Namespace, j.cluster.Name)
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
	if v.cluster == nil {
		return ""
	}
	var text strings.Builder
	status := strings.TrimSuffix(string(v.cluster.Status.Phase)+": "+v.cluster.Status.Message(), ": ")
	if v.gone {
		status = "deleted"
	}
	fmt.Fprintf(&text, "  cluster %s: %s\n", v.cluster.Name, status)
	for _, r := range v.requests {
		fmt.Fprintf(&text, "  request %s: %s\n", r.Name, requestStatus(r))
	}
	text.WriteString("\n")

	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	fmt.Fprintf(columns, "  \tKubernetes\t| %s\t\n", cmp.Or(v.database.Engine, "Database"))
	for _, name := range v.instances {
		marker, why := " ", ""
		if i := slices.IndexFunc(v.disagreements, func(d disagreement) bool { return d.instance == name }); i >= 0 {
			marker, why = mark, "<- "+v.disagreements[i].what
		}
		fmt.Fprintf(columns, "%s %s\t%s\t| %s\t%s\n", marker, name, v.podCell(name), memberCell(v.database.Member(name)), why)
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

func (v view) podCell(name string) string {
	for _, pod := range v.pods {
		if pod.Name == name && pod.Namespace == v.cluster.Namespace {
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
