package reconcile

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/model"
)

// status takes the reason why the Cluster's own spec is not the one in force, if it is not.
func (p *pass) status(refusal error) model.ClusterStatus {
	components := p.componentStatuses()
	var messages []string
	for _, status := range components {
		if status.Message != "" {
			messages = append(messages, status.Name+": "+status.Message)
		}
	}
	if p.cluster.DeletionTimestamp != nil {
		messages = append(messages, "spec.terminationPolicy DoNotTerminate is preventing deletion")
	}
	phase := clusterPhase(components)
	if phase == model.Running && p.view.Problem != "" {
		phase, messages = model.Abnormal, append(messages, p.view.Problem)
	}
	if refusal != nil {
		phase, messages = model.Failed, slices.Insert(messages, 0, refusal.Error()+"; the spec before stays in force")
	}
	status := summary(p.cluster, phase, strings.Join(messages, "; "))
	if status.AcceptedSpec == "" || p.cluster.Status.ObservedGeneration != p.cluster.Generation {
		spec, _ := json.Marshal(p.cluster.Spec) // the type cannot fail
		status.AcceptedSpec = string(spec)
	}
	status.Components, status.ClusterID = components, cmp.Or(status.ClusterID, p.view.ClusterID)
	return status
}

// confirmVerdicts checks the view behind each component that is about to be
// called steady, because requests end on that word.
func (p *pass) confirmVerdicts(ctx context.Context, status model.ClusterStatus) error {
	before := p.cluster.Status
	for _, c := range p.components {
		was, is := before.Component(c.Name), status.Component(c.Name)
		news := is.Phase != was.Phase || is.AwaitsVolumes != was.AwaitsVolumes || status.Phase != before.Phase || status.ObservedGeneration != before.ObservedGeneration
		if news && (is.Phase.Steady() || is.AwaitsVolumes) {
			if err := p.confirm(ctx, c); err != nil {
				return err
			}
		}
	}
	return nil
}

// summary returns a status with no components.
func summary(cluster *model.Cluster, phase model.Phase, message string) model.ClusterStatus {
	status := model.ClusterStatus{
		ObservedGeneration: cluster.Generation, Phase: phase, ClusterID: cluster.Status.ClusterID, AcceptedSpec: cluster.Status.AcceptedSpec,
		Conditions: slices.Clone(cluster.Status.Conditions),
	}
	setCondition(&status.Conditions, model.ConditionReady, phase == model.Running, string(phase), message)
	return status
}

func setCondition(conditions *[]metav1.Condition, typ string, holds bool, reason, message string) {
	condition := metav1.Condition{Type: typ, Status: metav1.ConditionFalse, Reason: reason, Message: message, LastTransitionTime: *now()}
	if holds {
		condition.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(conditions, condition)
}

// now is to the second, as the API server would store it.
func now() *metav1.Time { return new(metav1.NewTime(time.Now().Truncate(time.Second))) }

func clusterPhase(components []model.ComponentStatus) model.Phase {
	count := map[model.Phase]int{}
	for _, c := range components {
		count[c.Phase]++
	}
	switch all := len(components); {
	case count[model.Stopped] == all:
		return model.Stopped
	case count[model.Failed] == all:
		return model.Failed
	case count[model.Failed]+count[model.Abnormal] > 0:
		return model.Abnormal
	}
	for _, phase := range [...]model.Phase{model.Stopping, model.Starting, model.Creating, model.Updating} {
		if count[phase] > 0 {
			return phase
		}
	}
	return model.Running
}

func (c *Core) writeStatus(ctx context.Context, cluster *model.Cluster, status model.ClusterStatus) error {
	if reflect.DeepEqual(cluster.Status, status) {
		return nil
	}
	before := cluster.Status.Phase
	cluster.Status = status
	if err := c.Client.Status().Update(ctx, cluster); err != nil {
		return err
	}
	if status.Phase.Stalled() && status.Phase != before {
		c.event(cluster, corev1.EventTypeWarning, string(status.Phase), status.Message())
	}
	return nil
}
