package variants

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// workloadStyles differ in what runs the members.
var workloadStyles = []Variant{{
	Name:  "deployment",
	Story: "Its members keep their data on scratch disks, and run as a Deployment that surges by one.",
	change: func(o *operator) {
		o.owned = append(o.owned, &appsv1.Deployment{})
		o.members, o.count, o.roll, o.claims = o.putDeployment, o.countDeployment, nothing, nothing
	},
}, {
	Name:  "on-delete",
	Story: "Its StatefulSet starts members in parallel and replaces none, and it rolls them itself, one at a time.",
	change: func(o *operator) {
		o.labelled = append(o.labelled, &corev1.Pod{})
		o.shapeSet = o.shapeOnDelete
		o.roll = func(ctx context.Context, g *grid) error {
			all, outdated, err := o.podsOfSet(ctx, g)
			if err != nil {
				return err
			}
			return o.removePods(ctx, safeToReplace(g, all, outdated))
		}
	},
}, {
	Name:  "bare-pods",
	Story: "It has no StatefulSet, and makes, rolls and removes pods and claims itself.",
	change: func(o *operator) {
		o.owned = append(o.owned, &corev1.Pod{})
		o.members, o.roll, o.more, o.count = o.createPods, o.retirePods, o.removeSurplusClaims, o.countPods
		o.shapeBudget = shapeBareBudget
	},
}, {
	Name:   "replaces-statefulset",
	Story:  "To grow the claim template it deletes the StatefulSet, orphaning the pods, and makes another that adopts them.",
	change: func(o *operator) { o.replaceSetToGrow(nothing) },
}}

func (o *operator) putDeployment(ctx context.Context, g *grid) error {
	deployment := &appsv1.Deployment{ObjectMeta: g.child("")}
	return o.put(ctx, o.live, g, deployment, func() {
		spec := &deployment.Spec
		spec.Replicas = new(g.size())
		spec.Selector = &metav1.LabelSelector{MatchLabels: g.labels(member)}
		spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt32(0)), MaxSurge: new(intstr.FromInt32(1))}
		spec.Strategy.Type = appsv1.RollingUpdateDeploymentStrategyType
		o.shapePod(g, &spec.Template)
		setDataVolume(&spec.Template.Spec, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{SizeLimit: new(storage(g))}})
	})
}

func setDataVolume(pod *corev1.PodSpec, source corev1.VolumeSource) {
	others := slices.DeleteFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == "data" })
	pod.Volumes = slices.Concat(others, []corev1.Volume{{Name: "data", VolumeSource: source}})
}

func (o *operator) countDeployment(ctx context.Context, g *grid) (census, error) {
	deployment := &appsv1.Deployment{ObjectMeta: g.child("")}
	found, err := find(ctx, o.live, deployment)
	if !found || !metav1.IsControlledBy(deployment, g) {
		return census{wanted: g.size()}, err
	}
	return census{
		wanted:   *deployment.Spec.Replicas,
		existing: deployment.Status.Replicas,
		updated:  deployment.Status.UpdatedReplicas,
		ready:    deployment.Status.ReadyReplicas,
		current:  deployment.Status.ObservedGeneration == deployment.Generation,
	}, nil
}

func (o *operator) shapeOnDelete(g *grid, set *appsv1.StatefulSet) {
	o.shapeStatefulSet(g, set)
	set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
	set.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
}

// safeToReplace returns the last outdated pod if every member serves, and else those that are down already.
func safeToReplace(g *grid, all, outdated []corev1.Pod) []corev1.Pod {
	whole := len(all) == int(g.size()) && countServing(all) == g.size()
	if whole && len(outdated) > 0 {
		return outdated[len(outdated)-1:]
	}
	return slices.DeleteFunc(outdated, serving)
}

func countServing(pods []corev1.Pod) (n int32) {
	for _, pod := range pods {
		if serving(pod) {
			n++
		}
	}
	return n
}

// revision returns the template of bare pods, and the hash of it that is among its labels.
func (o *operator) revision(g *grid) (template corev1.PodTemplateSpec, hash string) {
	o.shapePod(g, &template)
	text, _ := json.Marshal(template) // a template is plain data
	hash = checksum(string(text))
	template.Labels[appsv1.ControllerRevisionHashLabelKey] = hash
	return template, hash
}

func (o *operator) createPods(ctx context.Context, g *grid) error {
	pods, err := o.podsOf(ctx, g, g)
	if err != nil {
		return err
	}
	for i := range g.size() {
		if !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return ordinal(&pod) == i }) {
			// One member that cannot be made must not hold up the others.
			err = cmp.Or(err, o.createPod(ctx, g, i))
		}
	}
	return err
}

func (o *operator) createPod(ctx context.Context, g *grid, i int32) error {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: g.child(fmt.Sprintf("-data-%d", i)), Spec: claimSpec(g)}
	claim.Labels = g.labels(member)
	err := o.createOrUpdate(ctx, o.live, g, claim, func() {})
	if err != nil {
		return err
	}
	template, _ := o.revision(g)
	pod := &corev1.Pod{ObjectMeta: g.child(fmt.Sprintf("-%d", i)), Spec: template.Spec}
	pod.Labels, pod.Annotations = template.Labels, template.Annotations
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, g.Name
	setDataVolume(&pod.Spec, corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}})
	return o.createOrUpdate(ctx, o.live, g, pod, func() {})
}

// retirePods deletes pods that have ended or are too many, and rolls the rest when there are none such.
func (o *operator) retirePods(ctx context.Context, g *grid) error {
	pods, err := o.podsOf(ctx, g, g)
	if err != nil {
		return err
	}
	spent := slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool {
		ended := pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
		return !ended && ordinal(&pod) < g.size()
	})
	if len(spent) > 0 {
		return o.removePods(ctx, spent)
	}
	_, hash := o.revision(g)
	return o.removePods(ctx, safeToReplace(g, pods, notAt(hash, pods)))
}

func (o *operator) countPods(ctx context.Context, g *grid) (census, error) {
	pods, err := o.podsOf(ctx, g, g)
	_, hash := o.revision(g)
	return census{
		wanted:   g.size(),
		existing: int32(len(pods)),
		updated:  int32(len(pods) - len(notAt(hash, pods))),
		ready:    countServing(pods),
		current:  true,
	}, err
}

// shapeBareBudget counts in members, since Kubernetes cannot learn the size of a Grid to subtract from it.
func shapeBareBudget(g *grid, budget *policyv1.PodDisruptionBudget) {
	budget.Spec.MinAvailable = new(intstr.FromInt32(g.Spec.Replicas - 1))
}
