package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/sim"
)

// A console prints a view as kubectl and the database's client would, with a margin for marks.
type console struct {
	view
	// folds says whether a long table shows only its marked rows and a few others.
	folds bool
}

// inFull returns both views of a finding.
func (v view) inFull(violations []check.Violation) string {
	named := func(name string) bool {
		return slices.ContainsFunc(violations, func(v check.Violation) bool { return isAbout(v, name) })
	}
	var folded []string
	if n := slices.IndexFunc(v.requests, func(r request) bool { return !r.Well || named(r.name) }); n > 2 {
		v.requests, folded = v.requests[n:], []string{fmt.Sprintf("  %d earlier requests: %s", n, v.requests[0].Phase)}
	}
	c := console{v, true}
	kubernetes := slices.Insert(c.kubernetes(), 1, folded...)
	parts := [][]string{append([]string{"At " + clock(v.at) + ", Kubernetes says:"}, kubernetes...)}
	if v.database.Engine != "" {
		parts = append(parts, append([]string{v.database.Engine + " says:"}, c.sql()...))
	}
	return paragraphs(append(parts, c.verdict())...)
}

func (c console) isMarked(instance string) bool {
	return c.problem(instance) != "" || c.mislabelled(instance)
}

// mislabelled reports whether a pod's role label is not its role.
func (v view) mislabelled(instance string) bool {
	pod := v.pods[instance]
	return pod != nil && pod.Labels[model.LabelRole] != "" && pod.Labels[model.LabelRole] != v.database.Member(instance).Role && v.database.Engine != ""
}

// verdict returns what is wrong in the two views, and what a client would read.
func (c console) verdict() (lines []string) {
	for _, name := range c.instances {
		if what := c.problem(name); what != "" {
			lines = append(lines, mark+" "+name+" "+what)
		}
		if c.mislabelled(name) {
			lines = append(lines, fmt.Sprintf("%s %s is labelled %s, which is not its role", mark, name, c.pods[name].Labels[model.LabelRole]))
		}
	}
	return slices.Concat(lines, c.warningLines(), c.readLines())
}

func (c console) kubernetes() []string {
	command, table := "kubectl get pods", model.Answer{Columns: []string{"NAME", "READY", "STATUS", "RESTARTS"}}
	if namespace := c.subject.Namespace; namespace != "default" && namespace != "" {
		command += " -n " + namespace
	}
	aged := !c.now.IsZero()
	if aged {
		table.Columns = append(table.Columns, "AGE")
	}
	roles := slices.ContainsFunc(c.instances, func(name string) bool { return c.pods[name] != nil && c.pods[name].Labels[model.LabelRole] != "" })
	if roles {
		command, table.Columns = command+" -L "+model.LabelRole, append(table.Columns, "ROLE")
	}
	for _, name := range c.instances {
		if pod := c.pods[name]; pod != nil {
			row := sim.PodRow(pod)
			values := []string{name, fmt.Sprintf("%d/%d", row.Ready, row.Containers), row.Status, strconv.Itoa(row.Restarts)}
			if aged {
				values = append(values, duration.HumanDuration(c.now.Sub(pod.CreationTimestamp.Time)))
			}
			if roles {
				values = append(values, row.Role)
			}
			table.Rows = append(table.Rows, model.Row{Pod: name, Values: values})
		}
	}
	lines := append(c.statusLines(), "  $ "+command)
	if table.Rows == nil {
		return append(lines, "  No resources found in "+cmp.Or(c.subject.Namespace, "default")+" namespace.")
	}
	return append(lines, c.table(table, false)...)
}

func (c console) sql() (lines []string) {
	for _, a := range c.answers {
		if a.Server == "" {
			a.Server = "each server"
			a.Columns, a.Rows = append([]string{"(server)"}, a.Columns...), slices.Clone(a.Rows)
			for i, row := range a.Rows {
				a.Rows[i].Values = append([]string{row.Pod}, row.Values...)
			}
		}
		lines = slices.Concat(lines, []string{fmt.Sprintf("  > %s;  -- on %s", a.Statement, a.Server)}, c.table(a, true))
	}
	if lines != nil {
		return lines
	}
	var members model.Answer
	for _, m := range c.database.Members {
		members.Rows = append(members.Rows, model.Row{Pod: m.Pod, Values: []string{m.Pod, memberCell(m)}})
	}
	if members.Rows == nil {
		return []string{"  no member is registered or runs"}
	}
	members.Columns = []string{"MEMBER", "STATE IN THE MODEL"}
	return c.table(members, false)
}

// table prints rows under their heading, in the box of the mysql client or bare as kubectl does.
func (c console) table(a model.Answer, boxed bool) []string {
	const most = 10
	cells, margins, hidden := [][]string{a.Columns}, []string{" "}, 0
	for i, row := range a.Rows {
		marked := c.isMarked(row.Pod)
		if marked || !c.folds || len(a.Rows) <= most || i < most/2 {
			cells, margins = append(cells, row.Values), append(margins, marker(marked))
		} else {
			hidden++
		}
	}
	lines := align(cells, "   ")
	if boxed {
		lines, margins = box(cells), slices.Concat([]string{" ", " "}, margins, []string{" "})
	}
	for i := range lines {
		lines[i] = margins[i] + " " + lines[i]
	}
	if hidden > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more, with nothing wrong", hidden))
	}
	return lines
}
