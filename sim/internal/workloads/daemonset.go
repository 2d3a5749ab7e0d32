package workloads

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// daemonTolerations are those that AddOrUpdateDaemonPodTolerations adds, of the taints that a world has.
var daemonTolerations = []corev1.Toleration{
	{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
	{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
	{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
}

// syncDaemonSet follows upstream's manage and rollingUpdate. It keeps no revisions.
func syncDaemonSet(t turn[*appsv1.DaemonSet], hashes hashes) {
	spec, hash := &t.obj.Spec, hashes.of(&t.obj.Spec.Template, 0)
	if rolling := spec.UpdateStrategy.RollingUpdate; rolling != nil && rolling.MaxSurge != nil && rolling.MaxSurge.String() != "0" && rolling.MaxSurge.String() != "0%" {
		t.refuse("spec.updateStrategy.rollingUpdate.maxSurge")
		return
	}
	template := t.newPod(&spec.Template)
	template.Labels = labels.Merge(template.Labels, labels.Set{appsv1.DefaultDaemonSetUniqueLabelKey: hash})
	template.Spec.Tolerations = append(template.Spec.Tolerations, daemonTolerations...)
	pods := dependents[*corev1.Pod](t, selectedBy(spec.Selector))
	status := appsv1.DaemonSetStatus{ObservedGeneration: t.obj.Generation}
	var outdated []*corev1.Pod
	for _, node := range store.All[*corev1.Node](t.Store, "") {
		i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return nodeOfDaemon(pod) == node.Name })
		runs, stays := suits(template, node)
		if runs {
			status.DesiredNumberScheduled++
		}
		switch {
		case deleted(t.obj), i >= 0 && deleted(pods[i]):
		case i < 0 && runs:
			_ = t.createPod(daemonOn(node, template)) // which has told of it
		case i >= 0 && (!stays || store.Finished(pods[i])):
			t.deletePod(pods[i])
		case i >= 0 && runs:
			if tallyDaemon(t, &status, pods[i], hash) {
				outdated = append(outdated, pods[i])
			}
		}
	}
	status.NumberUnavailable = status.DesiredNumberScheduled - status.NumberAvailable
	if spec.UpdateStrategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
		most, _ := intstr.GetScaledValueFromIntOrPercent(spec.UpdateStrategy.RollingUpdate.MaxUnavailable, int(status.DesiredNumberScheduled), true) // a bad one allows none
		spare := most - int(status.NumberUnavailable)
		for _, pod := range outdated {
			if !ready(pod) {
				t.deletePod(pod)
			} else if spare--; spare >= 0 {
				t.deletePod(pod)
			}
		}
	}
	store.Edit(t.Store, t.obj, func(set *appsv1.DaemonSet) { set.Status = status })
}

func tallyDaemon(t turn[*appsv1.DaemonSet], status *appsv1.DaemonSetStatus, pod *corev1.Pod, hash string) (outdated bool) {
	status.CurrentNumberScheduled++
	if ready(pod) {
		status.NumberReady++
	}
	if t.available(pod, t.obj.Spec.MinReadySeconds) {
		status.NumberAvailable++
	}
	if outdated = pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey] != hash; !outdated {
		status.UpdatedNumberScheduled++
	}
	return outdated
}

// suits follows NodeShouldRunDaemonPod.
func suits(pod *corev1.Pod, node *corev1.Node) (runs, stays bool) {
	tolerates := func(effects ...corev1.TaintEffect) bool {
		_, untolerated := corev1helpers.FindMatchingUntoleratedTaint(klog.Background(), node.Spec.Taints, pod.Spec.Tolerations,
			func(t *corev1.Taint) bool { return slices.Contains(effects, t.Effect) }, false)
		return !untolerated
	}
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node) // a bad one matches none
	stays = matches && tolerates(corev1.TaintEffectNoExecute)
	return stays && tolerates(corev1.TaintEffectNoSchedule), stays
}

// daemonOn follows ReplaceDaemonSetPodNodeNameNodeAffinity: it is the scheduler that binds the pod.
func daemonOn(node *corev1.Node, template *corev1.Pod) *corev1.Pod {
	pod := template.DeepCopy()
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = new(corev1.Affinity)
	}
	pod.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node.Name}}},
	}}}}
	return pod
}

func nodeOfDaemon(pod *corev1.Pod) string {
	if a := pod.Spec.Affinity; pod.Spec.NodeName == "" && a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			if len(term.MatchFields) == 1 && len(term.MatchFields[0].Values) == 1 {
				return term.MatchFields[0].Values[0]
			}
		}
	}
	return pod.Spec.NodeName
}
