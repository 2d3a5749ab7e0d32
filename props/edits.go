package props

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
)

// change edits the Cluster's spec as a user would, and reports whether that made a difference.
func (r *runner) change(edit func(*model.ClusterSpec)) (bool, error) {
	var cluster model.Cluster
	c := r.world.Client()
	if err := c.Get(r.world.Context(), client.ObjectKeyFromObject(r.cluster), &cluster); err != nil || cluster.Terminating() {
		return false, client.IgnoreNotFound(err)
	}
	before := cluster.Generation
	edit(&cluster.Spec)
	if err := c.Update(r.world.Context(), &cluster); err != nil {
		return false, err
	}
	r.world.Await(time.Second, func() bool { return r.cluster.Generation >= cluster.Generation }) // for the judge to hear of it
	return cluster.Generation != before, nil
}

func (r *runner) edit(s Step, spec *model.ClusterSpec) {
	_ = applyEdits(s.text, r.nextVersion(), spec, spec.Component(s.component)) // it has been parsed before
}

// applyEdits makes each edit of a list. A new version is for every component.
func applyEdits(list, nextVersion string, cluster *model.ClusterSpec, spec *model.ComponentSpec) error {
	for edit := range strings.SplitSeq(list, ",") {
		var n int
		var err error
		field, value, _ := strings.Cut(edit, "=")
		switch field {
		case "replicas":
			n, err = parseCount(value)
			spec.Replicas = int32(n)
		case "cpu", "memory":
			var amount resource.Quantity
			amount, err = parseQuantity(value)
			spec.Resources.Requests = with(spec.Resources.Requests, corev1.ResourceName(field), amount)
			spec.Resources.Limits = with(spec.Resources.Limits, corev1.ResourceName(field), amount)
		case "grow":
			n, err = parseCount(value)
			for i := range spec.Volumes {
				spec.Volumes[i].Size = grown(spec.Volumes[i], n)
			}
		case drawnParameter:
			_, err = parseCount(value)
			spec.Parameters = with(spec.Parameters, field, value)
		case "version":
			err = among(value, []string{"next"})
			for i := range cluster.Components {
				cluster.Components[i].Version = cmp.Or(nextVersion, cluster.Components[i].Version)
			}
		default:
			err = errors.New("the fields are replicas, cpu, memory, grow, max_connections and version")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", field, err)
		}
	}
	return nil
}

func with[M ~map[K]V, K comparable, V any](m M, key K, value V) M {
	if m == nil {
		m = M{}
	}
	m[key] = value
	return m
}

// revert takes back the last change, whoever made it, as far as a manifest that is applied again would.
func (r *runner) revert(_ Step, cluster *model.ClusterSpec) {
	for _, was := range r.previous.DeepCopy().Spec.Components {
		spec := cluster.Component(was.Name)
		spec.Replicas, spec.OfflineInstances, spec.Resources = was.Replicas, was.OfflineInstances, was.Resources
		spec.Parameters, spec.Services, spec.Version = was.Parameters, was.Services, was.Version
	}
}
