package sim_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim"
)

func TestGarbageCollection(t *testing.T) {
	for policy, want := range map[metav1.DeletionPropagation]string{
		metav1.DeletePropagationBackground: "owner child grandchild ",
		metav1.DeletePropagationForeground: "grandchild child owner ",
		metav1.DeletePropagationOrphan:     "owner ",
	} {
		inWorld(t, sim.Config{}, func(b bench) {
			chain := []*corev1.ConfigMap{newConfigMap("owner"), newConfigMap("child"), newConfigMap("grandchild")}
			for i, obj := range chain {
				if i > 0 {
					b.must(ctrl.SetControllerReference(chain[i-1], obj, scheme))
				}
				b.create(obj)
			}
			var gone string
			b.Observe(func(e sim.Entry) {
				if e.New == nil {
					gone += e.Old.GetName() + " "
				}
			})
			b.delete(chain[0], client.PropagationPolicy(policy))
			b.settle()
			equal(b, string(policy), gone, want)
		})
	}
}

func TestSchedulerSaysWhyNot(t *testing.T) {
	apart := &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
		{TopologyKey: corev1.LabelTopologyZone, LabelSelector: &metav1.LabelSelector{}},
	}}}
	nodes := []sim.Node{
		{Name: "a", Zone: "z", CPUs: 4},
		{Name: "b", Zone: "z", CPUs: 4},
		{Name: "c", Taints: []corev1.Taint{{Key: "k", Effect: corev1.TaintEffectNoSchedule}}},
	}
	for want, change := range map[string]func(*corev1.PodSpec){
		"1 node(s) had untolerated taint(s), 2 Insufficient cpu.": func(s *corev1.PodSpec) {
			s.Containers[0].Resources.Limits = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("5")}
		},
		"1 node(s) had untolerated taint(s), 2 node(s) didn't match Pod's node affinity/selector.": func(s *corev1.PodSpec) { s.NodeSelector = map[string]string{"a": "b"} },
		"1 node(s) had untolerated taint(s), 2 node(s) didn't match pod anti-affinity rules.":      func(s *corev1.PodSpec) { s.Affinity = apart },
		`persistentvolumeclaim "v" not found.`:                                                     func(s *corev1.PodSpec) { *s = newPod("", "v").Spec },
	} {
		inWorld(t, sim.Config{Nodes: nodes}, func(b bench) {
			b.create(newPod("first"))
			b.settle()
			pod := newPod("second")
			change(&pod.Spec)
			b.create(pod)
			b.settle()
			equal(b, "events", b.events("second"), "FailedScheduling: 0/3 nodes are available: "+want)

			b.create(newClaim("v"), sim.Node{Name: "d", Zone: "y", Labels: map[string]string{"a": "b"}}.Object())
			b.settle()
			equal(b, "runs once there is room", b.Snapshot().Pods[1].Up(), true)
		})
	}
}

func TestNodesFillUpAndEmpty(t *testing.T) {
	inWorld(t, sim.Config{Nodes: []sim.Node{{Name: "a", CPUs: 4}}}, func(b bench) {
		first, second := newPod("first"), newPod("second")
		first.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("3")}
		second.Spec = first.Spec
		b.create(first)
		b.settle()
		b.create(second)
		b.settle()
		equal(b, "second", b.Snapshot().Pods[1].Status, "Pending")
		b.delete(first)
		b.settle()
		equal(b, "second", b.Snapshot().Pods[0].Status, "Running")
	})
}

func TestRoomIsHeldWhileVolumesAreProvisioned(t *testing.T) {
	for seed := range uint64(30) {
		inWorld(t, sim.Config{Seed: seed}, func(b bench) {
			for _, name := range []string{"a", "b", "c", "d", "e", "f"} {
				pod := newPod(name, name)
				pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("60")}
				b.create(newClaim(name), pod)
			}
			b.settle()
			for _, pod := range b.Snapshot().Pods {
				equal(b, pod.Name, pod.Status, "Running")
			}
		})
	}
}

func TestVolumeIsZonalExclusiveAndProtected(t *testing.T) {
	inWorld(t, sim.Config{}, func(b bench) {
		claim, first, second := newClaim("data"), newPod("first", "data"), newPod("second", "data")
		b.create(claim)
		b.settle()
		equal(b, "before its first consumer", b.Snapshot().Volumes[0].Status, "Pending")
		b.create(first)
		b.settle()
		b.create(second)
		b.settle()

		s := b.Snapshot()
		zones := map[string]string{}
		for _, node := range s.Nodes {
			zones[node.Name] = node.Zone
		}
		equal(b, "attached to", s.Volumes[0].Node, s.Pods[0].Node)
		equal(b, "another node of the zone", s.Pods[1].Node != s.Pods[0].Node && zones[s.Pods[1].Node] == zones[s.Pods[0].Node], true)
		equal(b, "second", s.Pods[1].Status, "ContainerCreating")
		b.contains(b.events("second"), "Volume is already used by pod(s) first")

		b.delete(first)
		b.delete(claim)
		b.settle()
		s = b.Snapshot()
		equal(b, "second runs on a protected claim", s.Pods[0].Up() && s.Volumes[0].Status == "Terminating" && s.Volumes[0].Node == s.Pods[0].Node, true)

		b.delete(second)
		b.settle()
		var volumes corev1.PersistentVolumeList
		b.must(b.Client().List(ctx, &volumes))
		equal(b, "claims and volumes left", len(b.Snapshot().Volumes)+len(volumes.Items), 0)
	})
}

func TestMissingSecretHoldsAContainerBack(t *testing.T) {
	inWorld(t, sim.Config{}, func(b bench) {
		pod := newPod("a")
		pod.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "s"}}}}
		b.create(pod)
		b.Advance(time.Minute)
		equal(b, "status", b.Snapshot().Pods[0].Status, "CreateContainerConfigError")
		equal(b, "cause", strings.HasSuffix(b.events("a"), `Failed: Error: secret "s" not found`), true)
		b.create(&corev1.Secret{ObjectMeta: named("s")})
		b.settle()
		equal(b, "up", b.Snapshot().Pods[0].Up(), true)
	})
}
