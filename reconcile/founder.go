package reconcile

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engines"
)

// appointFounder gives the right to found the database with the very first
// claim, and so never twice. That instance leaves later if it is not wanted.
func (p *pass) appointFounder(ctx context.Context, c *component) error {
	if !c.Voting || p.cluster.Status.ClusterID != "" || p.unreachable == nil || c.find(func(in *instance) bool { return in.data() != nil }) != nil {
		return nil
	}
	if err := p.confirm(ctx, c); err != nil {
		return err
	}
	return p.createClaims(ctx, p.instance(p.cluster.InstanceName(c.Name, 0)), true)
}

// tellStart has a new pod read what to do with an empty disk from an annotation, which can change under it.
func (in *instance) tellStart(pod *corev1.Pod) {
	c := in.component
	if c.Founding == c.Joining {
		return
	}
	if pod.Annotations = map[string]string{annotationStart: c.Joining}; in.mark(annotationFounder) != "" {
		pod.Annotations[annotationStart] = c.Founding
	}
	pod.Spec.Containers[0].Env = append(pod.Spec.Containers[0].Env, corev1.EnvVar{Name: engines.StartVariable, ValueFrom: &corev1.EnvVarSource{
		FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + annotationStart + "']"},
	}})
}

func (in *instance) mayFound() bool {
	return in.mark(annotationFounder) != "" || in.pod != nil && in.pod.Annotations[annotationStart] != in.component.Joining
}

// revokeFounder takes the right away as soon as the database is seen to exist.
func (p *pass) revokeFounder(ctx context.Context, c *component) error {
	in := c.find((*instance).mayFound)
	if in == nil || p.unreachable != nil && p.cluster.Status.ClusterID == "" {
		return nil
	}
	if in.mark(annotationFounder) != "" {
		if err := p.setMark(ctx, in, annotationFounder, ""); err != nil {
			return err
		}
	}
	if !in.mayFound() {
		return nil
	}
	return p.patchPod(ctx, in, metadataPatch{Annotations: entry(annotationStart, c.Joining)})
}
