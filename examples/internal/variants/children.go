package variants

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	clientPort  = 7000
	metricsPort = 7001
	configFile  = "grid.conf"
)

func (o *operator) ensureSecrets(ctx context.Context, g *grid) error {
	err := o.ensure(ctx, g, newSecret(g, "-admin"))
	if err != nil {
		return err
	}
	return o.ensure(ctx, g, newSecret(g, "-peer"))
}

func newSecret(g *grid, suffix string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: g.child(suffix), Data: map[string][]byte{"password": []byte(rand.Text())}}
}

// putConfig reads past the cache, since members are about to restart for what it writes.
func (o *operator) putConfig(ctx context.Context, g *grid) error {
	config := &corev1.ConfigMap{ObjectMeta: g.child("-config")}
	return o.put(ctx, o.live, g, config, func() { config.Data = o.configData(g) })
}

func (o *operator) configData(g *grid) map[string]string {
	return map[string]string{configFile: o.render(g)}
}

func renderConfig(g *grid) string {
	var text strings.Builder
	fmt.Fprintf(&text, "logLevel=%s\n", g.Spec.LogLevel)
	for _, name := range slices.Sorted(maps.Keys(g.Spec.Settings)) {
		fmt.Fprintf(&text, "%s=%s\n", name, g.Spec.Settings[name])
	}
	return text.String()
}

func checksum(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:5])
}

func (o *operator) putService(ctx context.Context, g *grid) error {
	service := &corev1.Service{ObjectMeta: g.child("")}
	return o.put(ctx, o.Client, g, service, func() { o.shapeService(g, service) })
}

func shapeService(g *grid, service *corev1.Service) {
	service.Annotations = maps.Clone(g.Spec.ServiceAnnotations)
	service.Spec.ClusterIP = corev1.ClusterIPNone
	service.Spec.Selector = g.labels(member)
	service.Spec.Ports = servicePorts(clientPort, clientPort)
}

func servicePorts(port, target int32) []corev1.ServicePort {
	return []corev1.ServicePort{{Protocol: corev1.ProtocolTCP, Port: port, TargetPort: intstr.FromInt32(target)}}
}

func (o *operator) switchMetrics(ctx context.Context, g *grid) error {
	service := &corev1.Service{ObjectMeta: g.child("-metrics")}
	if g.wantsMetrics() {
		return o.put(ctx, o.Client, g, service, func() {
			service.Spec.Selector = g.labels(member)
			service.Spec.Ports = servicePorts(g.Spec.Metrics.Port, metricsPort)
		})
	}
	found, err := find(ctx, o.Client, service)
	if !found {
		return err
	}
	return o.remove(ctx, service)
}

func (o *operator) putBudget(ctx context.Context, g *grid) error {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: g.child("")}
	return o.put(ctx, o.Client, g, budget, func() {
		budget.Spec.Selector = &metav1.LabelSelector{MatchLabels: g.labels(member)}
		o.shapeBudget(g, budget)
	})
}

func shapeBudget(_ *grid, budget *policyv1.PodDisruptionBudget) {
	budget.Spec.MaxUnavailable = new(intstr.FromInt32(1))
}
