package props

import (
	"cmp"
	"slices"

	"github.com/driftsim/driftsim/model"
)

// anyPod is the one component of a resource that is not a Cluster.
const anyPod = "pod"

// specs returns a Cluster's components. Another resource has none that the judge knows of.
func (j *judge) specs() []model.ComponentSpec {
	if j.cluster == nil {
		return nil
	}
	return j.cluster.Spec.Components
}

// specOf returns the component of a Cluster's instance, or nil.
func (j *judge) specOf(instance string) *model.ComponentSpec {
	if j.cluster == nil {
		return nil
	}
	spec, _ := j.cluster.ParseInstance(instance)
	return spec
}

// componentOf returns the name of an instance's component, or "" if it is not the subject's.
func (j *judge) componentOf(instance string) string {
	if spec := j.specOf(instance); spec != nil {
		return spec.Name
	} else if j.cluster == nil {
		return anyPod
	}
	return ""
}

func (j *judge) anyStopped() bool {
	return slices.ContainsFunc(j.specs(), func(c model.ComponentSpec) bool { return c.Stop })
}

// terminating reports whether the subject is deleted, and no policy holds it.
func (j *judge) terminating() bool {
	if j.cluster == nil {
		return j.gone || j.subject.GetDeletionTimestamp() != nil
	}
	return j.gone || j.cluster.Terminating()
}

// keepsData reports whether the user has yet to give the data up.
func (j *judge) keepsData() bool {
	if j.cluster == nil {
		return !j.deleted
	}
	return !j.terminating() || j.cluster.Spec.TerminationPolicy == model.Halt
}

// databaseName returns that of the subject's database: for a resource that is no Cluster, the first in its namespace.
func (j *judge) databaseName() string {
	if j.cluster != nil || j.database.Name != "" || len(j.scenario.World.Engines) == 0 {
		return cmp.Or(j.database.Name, j.subject.GetName())
	}
	for _, d := range j.world.Snapshot().Databases {
		if d.Namespace == j.subject.GetNamespace() {
			return d.Name
		}
	}
	return j.subject.GetName()
}

func (j *judge) groundTruth() model.Database {
	return j.world.Database(j.subject.GetNamespace(), j.databaseName())
}

// journalGroup returns the group that every member of its component keeps. It is empty if there is none yet.
func (j *judge) journalGroup() model.Group {
	for _, g := range j.database.Groups {
		if g.Copies == 0 && len(g.Members) > 0 {
			return g
		}
	}
	return model.Group{}
}

// journal returns the component that keeps the journal, or "" if there is none yet.
func (j *judge) journal() string {
	if members := j.journalGroup().Members; members != nil {
		return j.componentOf(members[0])
	}
	return ""
}
