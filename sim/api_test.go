package sim_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

var ctx = context.Background()

// refused checks an error against "CODE Reason text", where text is part of the message.
func (b bench) refused(err error, want string) {
	b.Helper()
	var status *apierrors.StatusError
	if !errors.As(err, &status) {
		b.Fatalf("got %v, want %s", err, want)
	}
	words := strings.SplitN(want, " ", 3)
	equal(b, "status", fmt.Sprint(status.ErrStatus.Code, " ", status.ErrStatus.Reason), words[0]+" "+words[1])
	b.contains(status.ErrStatus.Message, words[2])
}

func raw(typ types.PatchType, patch string) client.Patch { return client.RawPatch(typ, []byte(patch)) }

// Each case expects the answers that kube-apiserver v1.34.3 was seen to give.
var realAnswers = map[string]func(bench, client.Client){
	"exists-notfound": func(b bench, c client.Client) {
		b.create(newConfigMap("a"))
		b.refused(c.Create(ctx, newConfigMap("a")), `409 AlreadyExists configmaps "a" already exists`)
		b.refused(c.Update(ctx, newConfigMap("b")), `404 NotFound configmaps "b" not found`)
	},
	"stale-update": func(b bench, c client.Client) {
		a := newConfigMap("a")
		b.create(a)
		stale := a.DeepCopy()
		a.Data["a"] = "2"
		b.must(c.Update(ctx, a))
		b.refused(c.Update(ctx, stale), `409 Conflict Operation cannot be fulfilled on configmaps "a": the object has been modified; please apply your changes to the latest version and try again`)
		stale.ResourceVersion = ""
		b.must(c.Update(ctx, stale))
	},
	"update-after-recreate": func(b bench, c client.Client) {
		first, second := newConfigMap("a"), newConfigMap("a")
		b.create(first)
		b.delete(first)
		b.create(second)
		b.refused(c.Update(ctx, first), fmt.Sprintf("409 Conflict Precondition failed: UID in precondition: %s, UID in object meta: %s", first.UID, second.UID))
	},
	"status-subresource": func(b bench, c client.Client) {
		pod := newPod("a")
		b.create(pod)
		pod.Status.Phase = corev1.PodRunning
		b.must(c.Update(ctx, pod))
		equal(b, "phase after Update", pod.Status.Phase, corev1.PodPending)
		pod.Status.Phase, pod.Spec.Containers[0].Image = corev1.PodRunning, "app:2"
		b.must(c.Status().Update(ctx, pod))
		equal(b, "phase", pod.Status.Phase, corev1.PodRunning)
		equal(b, "image", pod.Spec.Containers[0].Image, "app:1")
	},
	"finalizer-lifecycle": func(b bench, c client.Client) {
		a := newConfigMap("a")
		a.Finalizers = []string{"example.com/hold"}
		b.create(a)
		b.delete(a)
		equal(b, "held", b.exists(a) && a.DeletionTimestamp != nil, true)
		a.Finalizers = nil
		b.must(c.Update(ctx, a))
		equal(b, "exists", b.exists(a), false)
	},
	"preconditions": func(b bench, c client.Client) {
		a := newConfigMap("a")
		b.create(a)
		b.refused(c.Delete(ctx, a, client.Preconditions{ResourceVersion: new("999")}),
			"409 Conflict the ResourceVersion in the precondition (999) does not match the ResourceVersion in record ("+a.ResourceVersion+"). The object might have been modified")
		b.refused(c.Delete(ctx, a, client.Preconditions{UID: new(types.UID("other"))}),
			"409 Conflict the UID in the precondition (other) does not match the UID in record ("+string(a.UID)+"). The object might have been deleted and then recreated")
		b.delete(a, client.Preconditions{UID: &a.UID, ResourceVersion: &a.ResourceVersion})
	},
	"generate-name": func(b bench, _ client.Client) {
		short, long := newConfigMap(""), newConfigMap("")
		short.GenerateName, long.GenerateName = "a-", strings.Repeat("a", 100)
		b.create(short, long)
		equal(b, "lengths", [2]int{len(short.Name), len(long.Name)}, [2]int{7, 63})
	},
	"labels-order-deleteall": func(b bench, c client.Client) {
		for _, name := range []string{"db-2", "db-10", "other", "db-0"} {
			obj := newConfigMap(name)
			obj.Labels = map[string]string{"app": name[:2]}
			b.create(obj)
		}
		names := func(opts ...client.ListOption) (s string) {
			var list corev1.ConfigMapList
			b.must(c.List(ctx, &list, opts...))
			for _, item := range list.Items {
				s += item.Name + " "
			}
			return s
		}
		equal(b, "selected", names(client.MatchingLabels{"app": "db"}), "db-0 db-10 db-2 ")
		b.must(c.DeleteAllOf(ctx, &corev1.ConfigMap{}, client.InNamespace("default"), client.MatchingLabels{"app": "db"}))
		equal(b, "left", names(), "other ")
	},
	"patch-types": func(b bench, c client.Client) {
		pod := newPod("a")
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "side", Image: "side:1"})
		b.create(pod)
		b.must(c.Patch(ctx, pod, raw(types.StrategicMergePatchType, `{"spec":{"containers":[{"name":"side","image":"side:2"}]}}`)))
		b.must(c.Patch(ctx, pod, raw(types.JSONPatchType, `[{"op":"replace","path":"/spec/containers/0/image","value":"app:2"}]`)))
		b.must(c.Patch(ctx, pod, raw(types.MergePatchType, `{"metadata":{"labels":{"a":"b"}}}`)))
		equal(b, "patched", pod.Spec.Containers[0].Image+" "+pod.Spec.Containers[1].Image+" "+pod.Labels["a"], "app:2 side:2 b")
		b.refused(c.Patch(ctx, pod, raw(types.MergePatchType, `{"metadata":{"resourceVersion":"1"}}`)), "409 Conflict the object has been modified")
	},
	"apply-ownership": func(b bench, c client.Client) {
		a := newConfigMap("a")
		b.must(applyData(c, "one", map[string]string{"a": "1", "b": "1"}))
		b.refused(applyData(c, "two", map[string]string{"a": "2"}), `409 Conflict Apply failed with 1 conflict: conflict with "one": .data.a`)
		b.must(applyData(c, "two", map[string]string{"a": "2"}, client.ForceOwnership))
		b.must(applyData(c, "one", nil))
		b.exists(a)
		equal(b, "data and managers", fmt.Sprint(a.Data, " ", managers(a)), "map[a:2] two Apply")
	},
	"apply-repeat": func(b bench, c client.Client) {
		apply := func() string {
			set := newStatefulSet("a", 0)
			b.must(c.Apply(ctx, appliedSet(), client.FieldOwner("one")))
			equal(b, "exists", b.exists(set), true)
			return set.ResourceVersion
		}
		first := apply()
		b.Advance(time.Minute)
		equal(b, "resourceVersion", apply(), first)
	},
	"scale-subresource": func(b bench, c client.Client) {
		set, d := newStatefulSet("a", 1), newDeployment("a", 1)
		b.create(set, d)
		var scale autoscalingv1.Scale
		b.must(c.SubResource("scale").Get(ctx, set, &scale))
		scale.Spec.Replicas = 3
		stale := scale.DeepCopy()
		b.must(c.SubResource("scale").Update(ctx, set, client.WithSubResourceBody(&scale)))
		b.refused(c.SubResource("scale").Update(ctx, set, client.WithSubResourceBody(stale)), "409 Conflict the object has been modified")
		b.must(c.SubResource("scale").Patch(ctx, d, raw(types.MergePatchType, `{"spec":{"replicas":2}}`), client.WithSubResourceBody(&scale)))
		equal(b, "scaled", fmt.Sprint(b.exists(set), b.exists(d), *set.Spec.Replicas, set.Generation, *d.Spec.Replicas), "true true 3 2 2")
	},
	"default-statefulset": func(b bench, c client.Client) {
		set := newStatefulSet("a", 0, "data")
		set.Spec.Replicas = nil
		b.must(c.Create(ctx, set))
		s := set.Spec
		equal(b, "defaults", fmt.Sprintln(*s.Replicas, s.PodManagementPolicy, *s.UpdateStrategy.RollingUpdate.Partition, *s.RevisionHistoryLimit,
			*s.PersistentVolumeClaimRetentionPolicy, s.Template.Spec.DNSPolicy, s.Template.Spec.Tolerations, s.VolumeClaimTemplates[0].Status.Phase),
			"1 OrderedReady 0 10 {Retain Retain} ClusterFirst [] Pending\n")
	},
	"immutable-statefulset": func(b bench, c client.Client) {
		set := newStatefulSet("a", 1)
		b.create(set)
		set.Spec.ServiceName = "other"
		b.refused(c.Update(ctx, set), "422 Invalid spec: Forbidden: updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template'")
	},
	"list-paging": func(b bench, c client.Client) {
		b.create(newConfigMap("a"), newConfigMap("b"), newConfigMap("c"))
		var first, second corev1.ConfigMapList
		b.must(c.List(ctx, &first, client.Limit(2)))
		b.create(newConfigMap("d"))
		b.must(c.List(ctx, &second, client.Limit(2), client.Continue(first.Continue)))
		equal(b, "pages", fmt.Sprintln(len(first.Items), *first.RemainingItemCount, len(second.Items), second.Items[0].Name, second.Continue == ""), "2 1 1 c true\n")
		equal(b, "version", second.ResourceVersion, first.ResourceVersion)
		b.Advance(time.Hour)
		b.refused(c.List(ctx, &second, client.Continue(first.Continue)), "410 Expired The provided continue parameter is too old")
	},
	"uid-timestamp": func(b bench, _ client.Client) {
		first, second := newConfigMap("a"), newConfigMap("a")
		b.create(first)
		b.delete(first)
		b.create(second)
		equal(b, "set and new", first.UID != "" && first.UID != second.UID && !first.CreationTimestamp.IsZero(), true)
	},
	"generation": func(b bench, c client.Client) {
		set, pod, service := newStatefulSet("a", 1), newPod("a"), newService("a")
		b.create(set, pod, service)
		equal(b, "at first", [3]int64{set.Generation, pod.Generation, service.Generation}, [3]int64{1, 1, 0})
		set.Labels, set.Annotations = map[string]string{"a": "b"}, map[string]string{"a": "b"}
		b.must(c.Update(ctx, set))
		set.Status.Replicas = 1
		b.must(c.Status().Update(ctx, set))
		equal(b, "after metadata and status", set.Generation, 1)
		set.Spec.Replicas = new(int32(3))
		b.must(c.Update(ctx, set))
		equal(b, "after spec", set.Generation, 2)
	},
	"noop-write": func(b bench, c client.Client) {
		pod := newPod("a")
		b.create(pod)
		version := pod.ResourceVersion
		pod.Labels = map[string]string{}
		b.must(c.Update(ctx, pod))
		b.must(c.Patch(ctx, pod, raw(types.MergePatchType, `{}`)))
		b.must(c.Status().Update(ctx, pod))
		equal(b, "resourceVersion", pod.ResourceVersion, version)
	},
	"default-pod": func(b bench, _ client.Client) {
		pod := newPod("a")
		pod.Status.Phase = corev1.PodRunning
		b.create(pod)
		s := pod.Spec
		equal(b, "defaults", fmt.Sprintln(s.RestartPolicy, *s.TerminationGracePeriodSeconds, s.DNSPolicy, s.SchedulerName, s.Containers[0].ImagePullPolicy,
			*s.Priority, s.Tolerations[0].Key, s.Tolerations[1].Key, *s.Tolerations[1].TolerationSeconds, pod.Status.Phase, pod.Status.QOSClass),
			"Always 30 ClusterFirst default-scheduler IfNotPresent 0 node.kubernetes.io/not-ready node.kubernetes.io/unreachable 300 Pending BestEffort\n")
	},
	"default-service": func(b bench, _ client.Client) {
		service := newService("a")
		b.create(service)
		s := service.Spec
		equal(b, "defaults", fmt.Sprintln(s.ClusterIP != "", s.Type, s.Ports[0].Protocol, s.Ports[0].TargetPort.IntVal, s.SessionAffinity, s.IPFamilies, *s.IPFamilyPolicy, *s.InternalTrafficPolicy),
			"true ClusterIP TCP 80 None [IPv4] SingleStack Cluster\n")
	},
	"default-pvc": func(b bench, _ client.Client) {
		claim := newClaim("a")
		b.create(claim)
		equal(b, "defaults", fmt.Sprintln(*claim.Spec.VolumeMode, claim.Status.Phase, claim.Finalizers), "Filesystem Pending [kubernetes.io/pvc-protection]\n")
	},
	"secret-stringdata": func(b bench, _ client.Client) {
		secret := &corev1.Secret{ObjectMeta: named("a"), StringData: map[string]string{"k": "v"}}
		b.create(secret)
		equal(b, "secret", fmt.Sprintln(string(secret.Data["k"]), len(secret.StringData), secret.Type), "v 0 Opaque\n")
	},
	"immutable-pod": func(b bench, c client.Client) {
		pod := newPod("a")
		b.create(pod)
		pod.Spec.Containers[0].Image = "app:2"
		b.must(c.Update(ctx, pod))
		pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "A"}}
		b.refused(c.Update(ctx, pod), "422 Invalid spec: Forbidden: pod updates may not change fields other than")
	},
	"immutable-service-configmap": func(b bench, c client.Client) {
		service, configMap := newService("a"), newConfigMap("a")
		configMap.Immutable = new(true)
		b.create(service, configMap)
		service.Spec.ClusterIP, service.Spec.ClusterIPs, configMap.Data["a"] = "None", []string{"None"}, "2"
		b.refused(c.Update(ctx, service), `422 Invalid spec.clusterIPs[0]: Invalid value: ["None"]: may not change once set`)
		b.refused(c.Update(ctx, configMap), "422 Invalid data: Forbidden: field is immutable when `immutable` is set")
	},
	"pvc-resize": func(b bench, c client.Client) {
		claim := newClaim("a")
		b.create(claim)
		resize := func(size string) error {
			resized := claim.DeepCopy()
			resized.Spec.Resources.Requests = storage(size)
			return c.Update(ctx, resized)
		}
		b.refused(resize("3Gi"), "422 Invalid spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims")
		claim.Status.Phase, claim.Status.Capacity = corev1.ClaimBound, storage("2Gi")
		b.must(c.Status().Update(ctx, claim))
		b.refused(resize("1Gi"), "422 Invalid field can not be less than status.capacity")
		b.refused(resize("3Gi"), "403 Forbidden only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize")
	},
	"name-validation": func(b bench, c client.Client) {
		labelled := newConfigMap("a")
		b.create(labelled)
		labelled.Labels = map[string]string{"a": strings.Repeat("a", 64)}
		b.refused(c.Create(ctx, newConfigMap("A_")), "422 Invalid a lowercase RFC 1123 subdomain must consist of")
		b.refused(c.Create(ctx, newService(strings.Repeat("a", 64))), "422 Invalid must be no more than 63")
		b.refused(c.Update(ctx, labelled), "422 Invalid must be no more than 63")
	},
	"spec-validation": func(b bench, c client.Client) {
		unmounted, owned := newPod("a", "data"), newConfigMap("a")
		unmounted.Spec.Volumes, owned.OwnerReferences = nil, []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: "a"}}
		b.refused(c.Create(ctx, &corev1.Pod{ObjectMeta: named("a")}), "422 Invalid spec.containers: Required value")
		astray := newStatefulSet("a", 1)
		astray.Spec.Selector = selectApp("b")
		b.refused(c.Create(ctx, astray), "422 Invalid `selector` does not match template `labels`")
		b.refused(c.Create(ctx, unmounted), `422 Invalid volumeMounts[0].name: Not found: "data"`)
		b.refused(c.Create(ctx, owned), "422 Invalid metadata.ownerReferences")
	},
	"while-terminating": func(b bench, c client.Client) {
		a := newCluster("a")
		a.Finalizers = []string{"example.com/hold"}
		b.create(a)
		b.delete(a)
		b.exists(a)
		equal(b, "generation and grace", [2]int64{a.Generation, *a.DeletionGracePeriodSeconds}, [2]int64{2, 0})
		b.refused(c.Create(ctx, newCluster("a")), "409 AlreadyExists object is being deleted: ")
		a.Finalizers = append(a.Finalizers, "example.com/more")
		b.refused(c.Update(ctx, a), "422 Invalid no new finalizers can be added if the object is being deleted")
	},
	"pod-graceful-delete": func(b bench, _ client.Client) {
		scheduled, unscheduled := newPod("a"), newPod("b")
		scheduled.Spec.NodeName = "node"
		b.create(scheduled, unscheduled)
		b.delete(scheduled)
		b.delete(unscheduled)
		equal(b, "exist", [2]bool{b.exists(scheduled), b.exists(unscheduled)}, [2]bool{true, false})
		equal(b, "grace", *scheduled.DeletionGracePeriodSeconds, 30)
		b.delete(scheduled, client.GracePeriodSeconds(0))
		equal(b, "exists", b.exists(scheduled), false)
	},
	"delete-propagation": func(b bench, _ client.Client) {
		for policy, finalizer := range map[metav1.DeletionPropagation]string{"Foreground": "foregroundDeletion", "Orphan": "orphan"} {
			obj := newConfigMap(strings.ToLower(string(policy)))
			b.create(obj)
			b.delete(obj, client.PropagationPolicy(policy))
			b.exists(obj)
			equal(b, "finalizers", strings.Join(obj.Finalizers, " "), finalizer)
		}
	},
	"field-selectors": func(b bench, c client.Client) {
		placed := newPod("a")
		placed.Spec.NodeName = "node"
		b.create(placed, newPod("b"))
		var byName, byNode corev1.PodList
		b.must(c.List(ctx, &byName, client.MatchingFields{"metadata.name": "b"}))
		b.must(c.List(ctx, &byNode, client.MatchingFields{"spec.nodeName": "node"}))
		equal(b, "picked", fmt.Sprintln(len(byName.Items), byName.Items[0].Name, len(byNode.Items), byNode.Items[0].Name), "1 b 1 a\n")
		b.refused(c.List(ctx, &byName, client.MatchingFields{"spec.hostname": "x"}), "400 BadRequest field label not supported: spec.hostname")
	},
	"dry-run": func(b bench, c client.Client) {
		a := newConfigMap("a")
		b.create(a)
		b.must(c.Create(ctx, newConfigMap("b"), client.DryRunAll))
		b.must(c.Patch(ctx, a, raw(types.MergePatchType, `{"data":{"a":"2"}}`), client.DryRunAll))
		b.must(applyData(c, "one", map[string]string{"a": "2"}, client.DryRunAll, client.ForceOwnership))
		b.must(c.Delete(ctx, a, client.DryRunAll))
		equal(b, "nothing stored", !b.exists(newConfigMap("b")) && b.exists(a) && a.Data["a"] == "1", true)
		b.refused(c.Create(ctx, newConfigMap("a"), client.DryRunAll), "409 AlreadyExists already exists")
		b.refused(c.Update(ctx, newConfigMap("b"), client.DryRunAll), "404 NotFound not found")
	},
	"eviction": func(b bench, c client.Client) {
		budget := &policyv1.PodDisruptionBudget{ObjectMeta: named("p"), Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}}}
		b.create(budget)
		budget.Status = policyv1.PodDisruptionBudgetStatus{ObservedGeneration: 1, DisruptionsAllowed: 1}
		b.must(c.Status().Update(ctx, budget))
		first, second := newPod("a"), newPod("b")
		for _, pod := range []*corev1.Pod{first, second} {
			pod.Spec.NodeName = "node"
			b.create(pod)
			pod.Status.Phase = corev1.PodRunning
			b.must(c.Status().Update(ctx, pod))
		}
		b.must(c.SubResource("eviction").Create(ctx, first, &policyv1.Eviction{}))
		equal(b, "stays", b.exists(first) && b.exists(budget), true)
		equal(b, "evicted", fmt.Sprintln(first.Status.Conditions[0].Reason, budget.Status.DisruptionsAllowed, len(budget.Status.DisruptedPods)), "EvictionByEvictionAPI 0 1\n")
		evict := func() error {
			return b.Clientset().CoreV1().Pods("default").EvictV1(ctx, &policyv1.Eviction{ObjectMeta: named("b")})
		}
		b.refused(evict(), "429 TooManyRequests Cannot evict pod as it would violate the pod's disruption budget.")
		b.create(&policyv1.PodDisruptionBudget{ObjectMeta: named("q"), Spec: budget.Spec})
		b.refused(evict(), "500  This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.")
	},
	"namespace-rules": func(b bench, c client.Client) {
		namespace, obj := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "x"}}, newConfigMap("a")
		obj.Namespace = "x"
		b.refused(c.Create(ctx, obj), `404 NotFound namespaces "x" not found`)
		b.create(namespace)
		b.delete(namespace)
		b.refused(c.Create(ctx, obj), "403 Forbidden unable to create new content in namespace x because it is being terminated")
	},
	"crd-writes": func(b bench, c client.Client) {
		a := newCluster("a")
		a.Status.Phase = model.Running
		b.create(a)
		equal(b, "created", fmt.Sprint(a.Status.Phase, a.Generation), "1")
		a.Spec.TerminationPolicy = model.Halt
		b.must(c.Update(ctx, a))
		equal(b, "generation", a.Generation, 2)
		b.refused(c.Update(ctx, newCluster("a")), "422 Invalid must be specified for an update")
		b.refused(c.Patch(ctx, a, raw(types.StrategicMergePatchType, `{}`)), "415 UnsupportedMediaType unknown format")
	},
}

func TestAPIGivesTheRealServersAnswers(t *testing.T) {
	for name, f := range realAnswers {
		t.Run(name, func(t *testing.T) { throughBoth(t, f) })
	}
}

func TestASecondDeleteChangesThePolicy(t *testing.T) {
	throughBoth(t, func(b bench, c client.Client) {
		a := newConfigMap("a")
		b.create(a)
		after := func(opts ...client.DeleteOption) string {
			b.must(c.Delete(ctx, a, opts...))
			return fmt.Sprint(b.exists(a), a.Finalizers)
		}
		equal(b, "orphan", after(client.PropagationPolicy(metav1.DeletePropagationOrphan)), "true [orphan]")
		equal(b, "no policy", after(), "true [orphan]")
		equal(b, "foreground", after(client.PropagationPolicy(metav1.DeletePropagationForeground)), "true [foregroundDeletion]")
		b.contains(after(client.PropagationPolicy(metav1.DeletePropagationBackground)), "false")
	})
}

func TestWhatIsNotSimulatedFailsByName(t *testing.T) {
	inWorld(t, sim.Config{APIOnly: true}, func(b bench) {
		c, pod := b.Client(), newPod("a")
		b.create(pod)
		for want, err := range map[string]error{
			"apply to the scale":  c.SubResource("scale").Apply(ctx, applycorev1.ConfigMap("a", "default"), client.FieldOwner("test")),
			"binding subresource": c.SubResource("binding").Create(ctx, pod, pod),
			"resize subresource":  c.SubResource("resize").Update(ctx, pod),
		} {
			equal(b, want, errors.Is(err, errors.ErrUnsupported), true)
			b.contains(err.Error(), want)
		}
	})
	err := sim.Run(sim.Config{Scheme: scheme}, func(w *sim.World) error { return w.Client().Create(ctx, newCluster("a")) })
	bench{TB: t}.contains(fmt.Sprint(err), "sim.Config.CRDs")
}

func TestClientsCannotReachIntoTheStore(t *testing.T) {
	inWorld(t, sim.Config{APIOnly: true}, func(b bench) {
		written, read := newConfigMap("a"), newConfigMap("a")
		b.create(written)
		written.Data["a"] = "changed"
		b.exists(read)
		read.Data["a"] = "changed"
		b.exists(read)
		equal(b, "data", read.Data["a"], "1")
	})
}

func TestUnstructuredAndMetadataAccess(t *testing.T) {
	inWorld(t, sim.Config{APIOnly: true}, func(b bench) {
		u := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"namespace": "default", "name": "a"}, "data": map[string]any{"a": "2"},
		}}
		b.create(u)
		typed := newConfigMap("a")
		b.exists(typed)
		list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMapList"}}
		b.must(b.Client().List(ctx, list))
		equal(b, "one object", typed.Data["a"] == "2" && typed.UID == u.GetUID() && list.Items[0].UID == u.GetUID(), true)
	})
}
