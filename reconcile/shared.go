package reconcile

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
)

// ensureShared provides the Secret and the Services.
func (p *pass) ensureShared(ctx context.Context) error {
	if err := p.ensureSecret(ctx); err != nil {
		return err
	}
	for _, c := range p.components {
		selector := componentLabels(p.cluster, c.Name)
		// Members must find each other before any of them is ready.
		headless := corev1.ServiceSpec{Selector: selector, Ports: c.Ports, ClusterIP: corev1.ClusterIPNone, PublishNotReadyAddresses: true}
		if err := p.ensureService(ctx, engines.HeadlessService(p.cluster, c.Name), headless); err != nil {
			return err
		}
		if c.Voting {
			if c.WriteRole != "" {
				selector[model.LabelRole] = c.WriteRole
			}
			if err := p.ensureService(ctx, engines.Service(p.cluster, c.Name), corev1.ServiceSpec{Selector: selector, Ports: c.Ports}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pass) ensureSecret(ctx context.Context) error {
	switch {
	case p.site.Password != "":
		return nil
	case p.cluster.Status.ClusterID != "":
		return obstacle(fmt.Sprintf("restore Secret %s: the database has its %s, and a new one would not open it", secretName(p.cluster), passwordKey))
	}
	if err := p.confirmSpec(ctx); err != nil {
		return err // nothing would collect the Secret of a Cluster that is gone
	}
	p.site.Password = rand.Text()
	return p.create(ctx, "Secret", &corev1.Secret{
		ObjectMeta: p.meta(secretName(p.cluster), clusterLabels(p.cluster)),
		Data:       map[string][]byte{"username": []byte("root"), passwordKey: []byte(p.site.Password)},
	})
}

func (p *pass) ensureService(ctx context.Context, name string, want corev1.ServiceSpec) error {
	var service corev1.Service
	switch err := p.Client.Get(ctx, client.ObjectKey{Namespace: p.cluster.Namespace, Name: name}, &service, client.UnsafeDisableDeepCopy); {
	case apierrors.IsNotFound(err):
		return p.create(ctx, "Service", &corev1.Service{ObjectMeta: p.ownedMeta(name, clusterLabels(p.cluster)), Spec: *want.DeepCopy()})
	case err != nil:
		return err
	}
	if err := p.checkOurs("Service", &service); err != nil {
		return err
	}
	samePorts := slices.EqualFunc(service.Spec.Ports, want.Ports, func(a, b corev1.ServicePort) bool { return a.Port == b.Port })
	if samePorts && maps.Equal(service.Spec.Selector, want.Selector) && service.Spec.PublishNotReadyAddresses == want.PublishNotReadyAddresses {
		return nil
	}
	mended := service.DeepCopy()
	mended.Spec.Selector, mended.Spec.Ports, mended.Spec.PublishNotReadyAddresses = want.Selector, slices.Clone(want.Ports), want.PublishNotReadyAddresses
	return p.Client.Update(ctx, mended)
}

// ensureBudget lets a node drain take one instance at a time. It is a count,
// because maxUnavailable needs an owner with a scale subresource.
func (p *pass) ensureBudget(ctx context.Context, c *component) error {
	var budget policyv1.PodDisruptionBudget
	name, least := engines.Service(p.cluster, c.Name), intstr.FromInt(-1)
	for _, in := range c.instances {
		// With only a claim, one that is not wanted gets no pod until the database answers, unless it may vote.
		if in.wanted || in.pod != nil || in.member != nil || c.Voting {
			least.IntVal++
		}
	}
	switch err := p.Client.Get(ctx, client.ObjectKey{Namespace: p.cluster.Namespace, Name: name}, &budget, client.UnsafeDisableDeepCopy); {
	case apierrors.IsNotFound(err):
		budget.ObjectMeta = p.ownedMeta(name, componentLabels(p.cluster, c.Name))
		budget.Spec = policyv1.PodDisruptionBudgetSpec{MinAvailable: &least, Selector: &metav1.LabelSelector{MatchLabels: componentLabels(p.cluster, c.Name)}}
		return p.create(ctx, "PodDisruptionBudget", &budget)
	case err != nil:
		return err
	case budget.Spec.MinAvailable != nil && *budget.Spec.MinAvailable == least:
		return nil
	}
	if err := p.checkOurs("PodDisruptionBudget", &budget); err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"spec":{"minAvailable":%d,"maxUnavailable":null}}`, least.IntVal)
	return client.IgnoreNotFound(p.Client.Patch(ctx, budget.DeepCopy(), client.RawPatch(types.MergePatchType, patch)))
}
