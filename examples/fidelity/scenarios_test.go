package fidelity

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var scenarios = []scenario{
	{name: "rollout", play: rollout},
	{name: "stuck-ordered", play: stuckRollout("OrderedReady")},
	{name: "stuck-parallel", play: stuckRollout("Parallel")},
	{name: "scale-down", play: scaleDown},
	{name: "collect-background", play: collect("Background")},
	{name: "collect-foreground", play: collect("Foreground")},
	{name: "collect-orphan", play: collect("Orphan")},
	{name: "claim-protection", play: claimProtection},
	{name: "multi-attach", play: multiAttach},
	{name: "silent-node", play: silentNode},
	{name: "forced-detach", play: forcedDetach, slow: true},
	{name: "deleted-node", play: deletedNode, slow: true},
	{name: "budget", play: budget},
	{name: "budget-neither-field", play: budgetWithNeitherField},
	{name: "unschedulable", play: unschedulable, alone: true}, // the messages count all nodes
}

// Parts of a pod's spec.
const (
	onStage    = `nodeSelector: {stage: $ns}`
	neverReady = `readinessGates: [{conditionType: example.com/never}]`
	// impatient shortens the five minutes that a pod stays on a silent node.
	impatient = `tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 5}]`
)

func onNode(i int) string {
	return fmt.Sprintf("nodeSelector: {kubernetes.io/hostname: $ns-node-%d}", i)
}

func mounting(claim string) string {
	return "volumes: [{name: data, persistentVolumeClaim: {claimName: " + claim + "}}]"
}

func image(tag string) string { return `containers: [{name: main, image: "app:` + tag + `"}]` }

func pod(name, spec string) string { return "create Pod " + name + " {spec: {" + spec + "}}" }

func claim(name, class string) string {
	return "create PersistentVolumeClaim " + name + " {spec: {storageClassName: " + class + "}}"
}

const (
	noClaims   = `volumeClaimTemplates: null`
	withClaims = `volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: zonal, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`
)

func set(spec, podSpec string) string {
	return "create StatefulSet db {spec: {" + spec + ", template: {spec: {" + onStage + ", " + podSpec + "}}}}"
}

func template(podSpec string) string {
	return "strategic StatefulSet db {spec: {template: {spec: {" + podSpec + "}}}}"
}

// calls is a step that only makes calls.
func (s *stage) calls(title, ordered string, lines ...string) {
	s.step(title, ordered, func() { s.call(lines...) })
}

func (s *stage) patchNode(i int, patch string) {
	check(s.client.Patch(s.ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.node(i)}}, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func rollout(s *stage) {
	s.addNodes("a")
	s.calls("create a set of three", "pod", set("replicas: 3, "+noClaims, ""))
	s.calls("change its image", "pod", template(image("2")))
	s.calls("change it above a partition of 2", "pod", "merge StatefulSet db {spec: {updateStrategy: {rollingUpdate: {partition: 2}}}}", template(image("3")))
	s.calls("delete a pod below the partition", "pod", "delete Pod db-0")
	s.calls("remove the partition", "pod", "merge StatefulSet db {spec: {updateStrategy: {rollingUpdate: {partition: 0}}}}")
}

func stuckRollout(policy string) func(*stage) {
	return func(s *stage) {
		s.addNodes("a")
		s.calls("create a set of three, "+policy, "", set("replicas: 3, podManagementPolicy: "+policy+", "+noClaims, ""))
		s.calls("roll out pods that are never ready", "pod", template(image("2")+", "+neverReady))
		s.calls("revert", "pod", template(image("1")+", readinessGates: null"))
		s.calls("roll out a good image", "pod", template(image("3")))
		s.calls("delete the highest pod", "pod", "delete Pod db-2")
	}
}

func scaleDown(s *stage) {
	s.addNodes("a")
	s.calls("create a set of three with claims", "pod", set("replicas: 3, "+withClaims, ""))
	s.calls("scale to one", "pod claim", "merge StatefulSet db {spec: {replicas: 1}}")
	s.calls("scale to two", "pod claim", "merge StatefulSet db {spec: {replicas: 2}}")
	s.calls("have claims deleted with their pods", "pod claim", "merge StatefulSet db {spec: {persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}}")
	s.calls("scale to one", "pod claim", "merge StatefulSet db {spec: {replicas: 1}}")
	s.calls("delete the set", "pod claim", "delete StatefulSet db")
}

func collect(policy string) func(*stage) {
	return func(s *stage) {
		s.step("create a chain of owners, with a finalizer on the last", "", func() {
			var owners []metav1.OwnerReference
			for _, name := range []string{"owner", "child", "grandchild"} {
				obj := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name, OwnerReferences: owners}}
				check(s.client.Create(s.ctx, obj))
				owners = []metav1.OwnerReference{*metav1.NewControllerRef(obj, gvkOf("ConfigMap"))}
			}
			s.call("merge ConfigMap grandchild {metadata: {finalizers: [example.com/hold]}}")
		})
		s.calls("delete the first, "+policy, "map", "delete ConfigMap owner policy="+policy)
		s.calls("remove the finalizer", "map", "merge ConfigMap grandchild {metadata: {finalizers: null}}")
	}
}

func claimProtection(s *stage) {
	s.addNodes("a")
	s.calls("create a pod with a claim", "pod claim", claim("used", "zonal"), pod("user", onStage+", "+mounting("used")))
	s.calls("delete the claim", "pod claim", "delete PersistentVolumeClaim used")
	s.calls("delete the pod", "pod claim", "delete Pod user")
	s.calls("create a claim, and a pod for it that stays unscheduled", "", claim("idle", "immediate"), pod("homeless", "schedulerName: none, "+mounting("idle")))
	s.calls("delete that claim", "pod claim", "delete PersistentVolumeClaim idle")
	s.calls("create a set of one", "", set("replicas: 1, "+withClaims, ""))
	s.calls("delete its claim", "pod claim", "delete PersistentVolumeClaim data-db-0")
	s.calls("delete its pod", "claim", "delete Pod db-0")
}

func multiAttach(s *stage) {
	s.addNodes("a", "a")
	s.calls("create a pod with a claim", "pod attachment", claim("data", "zonal"), pod("first", onNode(0)+", "+mounting("data")))
	s.calls("use the claim on another node", "pod attachment", pod("second", onNode(1)+", "+mounting("data")))
	s.calls("delete the first pod", "attachment", "delete Pod first")
	s.calls("delete the second", "attachment", "delete Pod second")
}

// strand leaves a set's one pod on a silent node, and room for the next on another.
func strand(s *stage) (resume func()) {
	s.addNodes("a")
	s.calls("create a set of one, and a budget that allows nothing", "pod",
		set("replicas: 1, "+withClaims, impatient), "create PodDisruptionBudget p {spec: {maxUnavailable: 0}}")
	s.step("add a node, and silence the first", "node pod", func() {
		s.addNode(1, "a")
		resume = s.silence(s.node(0))
	})
	return resume
}

func silentNode(s *stage) {
	resume := strand(s)
	s.briefStep("delete the pod by force", "pod attachment", func() { s.call("delete Pod db-0 grace=0") })
	s.step("let the node return", "pod attachment", resume)
}

func forcedDetach(s *stage) {
	strand(s)
	s.calls("delete the pod by force, and wait", "pod attachment", "delete Pod db-0 grace=0")
}

func deletedNode(s *stage) {
	strand(s)
	s.step("delete the Node, and wait", "pod attachment", func() {
		check(s.client.Delete(s.ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.node(0)}}))
	})
}

func budget(s *stage) {
	s.addNodes("a")
	s.calls("create a set of three, of which one may be unavailable", "", set("replicas: 3, updateStrategy: {type: OnDelete}, "+noClaims, ""),
		"create PodDisruptionBudget p {spec: {maxUnavailable: 1}}")
	s.calls("have new pods never be ready", "pod", template(neverReady))
	s.calls("evict one", "pod", "evict Pod db-2")
	s.calls("evict another", "pod", "evict Pod db-1")
	s.calls("evict the one that is not ready", "pod", "evict Pod db-2")
	s.calls("ask for half instead", "pod", "merge PodDisruptionBudget p {spec: {maxUnavailable: null, minAvailable: 50%}}")
	s.calls("ask for one instead", "pod", "merge PodDisruptionBudget p {spec: {minAvailable: 1}}")
}

func budgetWithNeitherField(s *stage) {
	s.addNodes("a")
	s.calls("create a set of two, a pod that is never ready, and a budget with neither field", "",
		set("replicas: 2, "+noClaims, ""), pod("unready", onStage+", "+neverReady), "create PodDisruptionBudget p")
	s.calls("evict a pod of each sort", "pod", "evict Pod db-0", "evict Pod unready")
}

func unschedulable(s *stage) {
	cpus := func(n string) string { return `containers: [{name: main, resources: {requests: {cpu: "` + n + `"}}}]` }
	rule := func(which, app string) string {
		return "affinity: {" + which + ": {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: " + app + "}}}]}}"
	}
	s.addNodes("a", "b", "c")
	s.calls("put a pod of three CPUs on each node, and a volume on the first", "", set("replicas: 3, "+noClaims, cpus("3")+", "+rule("podAntiAffinity", "a")),
		claim("local", "zonal"), claim("doomed", "immediate"), claim("unbound", "missing"),
		"merge PersistentVolumeClaim doomed {metadata: {finalizers: [example.com/hold]}}", pod("user", onNode(0)+", "+mounting("local")))
	s.calls("free the volume, and delete a claim", "", "delete Pod user", "delete PersistentVolumeClaim doomed")
	s.calls("create pods that cannot be placed", "",
		pod("too-large", cpus("5")), pod("no-room", cpus("2")), pod("no-memory", `containers: [{name: main, resources: {requests: {cpu: "5", memory: 1Ti}}}]`),
		pod("selector", "nodeSelector: {stage: other}"), pod("anti-affinity", rule("podAntiAffinity", "a")), pod("affinity", rule("podAffinity", "b")),
		"create Pod shunned {metadata: {labels: {app: a}}}",
		pod("missing-claim", mounting("missing")), pod("doomed-claim", mounting("doomed")), pod("unbound-claim", mounting("unbound")))
	s.step("clear them away, and cordon the first node", "", func() {
		s.call("deleteall Pod fields=spec.nodeName=")
		s.patchNode(0, `{"spec":{"unschedulable":true}}`)
	})
	s.calls("use the volume there", "", pod("cordoned", mounting("local")))
	s.step("taint that node instead", "", func() {
		s.call("delete Pod cordoned")
		s.patchNode(0, `{"spec":{"unschedulable":false,"taints":[{"key":"k","effect":"NoSchedule"}]}}`)
	})
	s.calls("use the volume there", "", pod("tainted", mounting("local")))
	s.step("remove the taint", "pod", func() { s.patchNode(0, `{"spec":{"taints":null}}`) })
}
