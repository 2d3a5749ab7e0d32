package reconcile

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
)

// labelExposes marks a Service that the spec asked for, with the name of its component.
const labelExposes = "driftsim.dev/exposes"

// unchecked is the exposure of a component whose Services may not be those of any spec.
const unchecked = "unchecked"

// exposure identifies a list of Services. It is empty for none.
func exposure(services []model.ServiceSpec) string {
	if len(services) == 0 {
		return ""
	}
	return hash(services)
}

// expose makes the Services that the spec asks for, and deletes those that it no longer does.
func (p *pass) expose(ctx context.Context, c *component) error {
	// Requests end on c.exposed, so it does not change on the cache's word.
	from, want := client.Reader(p.Client), exposure(c.spec.Services)
	if c.exposed != want {
		from = p.live()
	}
	labels := clusterLabels(p.cluster)
	labels[labelExposes] = c.Name
	var list corev1.ServiceList
	if err := from.List(ctx, &list, client.InNamespace(p.cluster.Namespace), client.MatchingLabels(labels), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	missing := make([]*corev1.Service, len(c.spec.Services))
	for i, asked := range c.spec.Services {
		missing[i] = p.newExposed(c, asked, labels)
	}
	// One that differs is made anew, since much of a Service cannot change with its type.
	var surplus []client.Object
	for i := range list.Items {
		have, before := &list.Items[i], len(missing)
		if missing = slices.DeleteFunc(missing, func(s *corev1.Service) bool { return satisfies(have, s) }); len(missing) == before {
			surplus = append(surplus, have)
		}
	}
	if len(missing)+len(surplus) > 0 {
		c.exposed = unchecked
		if err := p.confirmSpec(ctx); err != nil {
			return err
		}
	}
	if err := p.delete(ctx, surplus...); err != nil {
		return err
	}
	for _, service := range missing {
		if err := p.create(ctx, "Service", service); err != nil {
			return err
		}
	}
	c.exposed = want
	return nil
}

func (p *pass) newExposed(c *component, asked model.ServiceSpec, labels map[string]string) *corev1.Service {
	service := &corev1.Service{ObjectMeta: p.ownedMeta(p.cluster.ServiceName(c.Name, asked.Name), maps.Clone(labels)), Spec: corev1.ServiceSpec{
		Type: cmp.Or(asked.Type, corev1.ServiceTypeClusterIP), Selector: componentLabels(p.cluster, c.Name), Ports: slices.Clone(c.Ports),
	}}
	if service.Annotations = maps.Clone(asked.Annotations); asked.Role != "" {
		service.Spec.Selector[model.LabelRole] = asked.Role
	}
	return service
}

// satisfies allows for the annotations that a cloud's controller adds.
func satisfies(have, want *corev1.Service) bool {
	for key, value := range want.Annotations {
		if have.Annotations[key] != value {
			return false
		}
	}
	return have.Name == want.Name && have.Spec.Type == want.Spec.Type && maps.Equal(have.Spec.Selector, want.Spec.Selector)
}
