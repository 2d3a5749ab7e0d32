package sim_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim"
)

func selectApp(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
}

// toyTemplate makes pods that are ready after 12 to 17 s, and take 30 s to stop.
func toyTemplate(name string) corev1.PodTemplateSpec {
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selectApp(name).MatchLabels}, Spec: toyPod("", "v1").Spec}
	template.Spec.Subdomain = ""
	return template
}

// setMode changes a toy template. The mode "deaf" is never ready.
func setMode(template *corev1.PodTemplateSpec, mode string) {
	template.Spec.Containers[0].Env[0].Value = mode
}

// amend changes the newest version of obj, lets the world settle, and refreshes obj.
func (b bench) amend(obj client.Object, change func()) {
	b.Helper()
	b.exists(obj)
	change()
	b.must(b.Client().Update(ctx, obj))
	b.settled(obj)
}

// launch creates obj, lets the world settle, and refreshes obj.
func (b bench) launch(obj client.Object) {
	b.Helper()
	b.create(obj)
	b.settled(obj)
}

func (b bench) settled(obj client.Object) {
	b.Helper()
	b.settle()
	b.exists(obj)
}

func (b bench) allPods() []corev1.Pod {
	var list corev1.PodList
	b.must(b.Client().List(ctx, &list))
	return list.Items
}

// modes returns the mode of each toy pod, in the order of their names.
func (b bench) modes() string {
	var modes []string
	for _, pod := range b.allPods() {
		modes = append(modes, pod.Spec.Containers[0].Env[0].Value)
	}
	return strings.Join(modes, " ")
}

// podStory returns a function that tells what has become of pods since it was last called:
// +name for created, name! for ready, -name for deleted, and name. for gone.
func (b bench) podStory() func() string {
	var story []string
	ready := func(obj client.Object) bool {
		pod, _ := obj.(*corev1.Pod)
		return pod != nil && len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].Ready
	}
	b.Observe(func(e sim.Entry) {
		switch name, isPod := strings.CutPrefix(e.Subject, "Pod/"); {
		case !isPod:
		case e.Verb == sim.VerbCreate:
			story = append(story, "+"+name)
		case e.Verb == sim.VerbDelete:
			story = append(story, "-"+name)
		case e.Verb == sim.VerbRemove:
			story = append(story, name+".")
		case ready(e.New) && !ready(e.Old):
			story = append(story, name+"!")
		}
	})
	return func() string {
		told := strings.Join(story, " ")
		story = nil
		return told
	}
}

func TestWorkloadsRepeatWithTheSeedAndThenRest(t *testing.T) {
	digest := func(password string) (digest uint64) {
		inWorld(t, withToy, func(b bench) {
			set, deployment := newStatefulSet("db", 3, "data"), newDeployment("web", 3)
			b.create(set, deployment, newJob("once"))
			b.amend(set, func() { setMode(&set.Spec.Template, password) })
			b.amend(deployment, func() { setMode(&deployment.Spec.Template, password) })
			digest = b.Digest()
			b.Advance(24 * time.Hour)
			equal(b, "digest after an idle day", b.Digest(), digest)
		})
		return digest
	}
	equal(t, "digest with another password in the templates", digest("secret"), digest("hidden"))
}

func TestWorkloadFieldsThatAreNotSimulatedFailByName(t *testing.T) {
	set := newStatefulSet("a", 3)
	set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{MaxUnavailable: new(intstr.FromInt32(2))}
	job := func(change func(*batchv1.JobSpec)) client.Object {
		job := newJob("a")
		change(&job.Spec)
		return job
	}
	for field, obj := range map[string]client.Object{
		"spec.updateStrategy.rollingUpdate.maxUnavailable": set,

		"spec.completionMode":       job(func(s *batchv1.JobSpec) { s.CompletionMode = new(batchv1.IndexedCompletion) }),
		"spec.suspend":              job(func(s *batchv1.JobSpec) { s.Suspend = new(true) }),
		"spec.podFailurePolicy":     job(func(s *batchv1.JobSpec) { s.PodFailurePolicy = &batchv1.PodFailurePolicy{} }),
		"spec.podReplacementPolicy": job(func(s *batchv1.JobSpec) { s.PodReplacementPolicy = new(batchv1.Failed) }),
		"spec.managedBy":            job(func(s *batchv1.JobSpec) { s.ManagedBy = new("example.com/queue") }),
	} {
		err := sim.Run(sim.Config{}, func(w *sim.World) error { return errors.Join(w.Client().Create(ctx, obj), w.Settle()) })
		equal(t, fmt.Sprintf("%v names %s", err, field), errors.Is(err, errors.ErrUnsupported) && strings.Contains(err.Error(), field), true)
	}
}

func TestNamespaceIsEmptiedPodsFirst(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		namespace, held, outside := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "x"}}, newCluster("held"), newConfigMap("a")
		held.Finalizers = []string{"example.com/hold"}
		b.create(namespace, outside)
		config := newConfigMap("a")
		for _, obj := range []client.Object{newStatefulSet("db", 2, "data"), newDeployment("web", 1), newJob("once"), config, held} {
			obj.SetNamespace("x")
			b.create(obj)
		}
		b.settle()
		b.delete(namespace)
		b.Advance(20 * time.Second)
		equal(b, "pods, and the rest while they stop", fmt.Sprint(b.modes(), " ", b.exists(config)), "v1 v1 v1 true")

		b.settled(namespace)
		equal(b, "held by a finalizer", namespace.Status.Phase, corev1.NamespaceTerminating)
		equal(b, "pods, claims and the rest", fmt.Sprint(len(b.allPods()), len(b.Snapshot().Volumes), b.exists(config)), "0 0 false")
		b.amend(held, func() { held.Finalizers = nil })
		equal(b, "the namespace, and its neighbour's", fmt.Sprint(b.exists(namespace), b.exists(outside)), "false true")
	})
}

func TestSystemNamespacesMayNotBeDeleted(t *testing.T) {
	inWorld(t, sim.Config{}, func(b bench) {
		for _, name := range []string{"default", "kube-system", "kube-public"} {
			b.refused(b.Client().Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}), "403 Forbidden this namespace may not be deleted")
		}
	})
}

func TestAJobOrphansItsPodsUnlessItIsCollected(t *testing.T) {
	inWorld(t, sim.Config{}, func(b bench) {
		owner, deleted, collected := newConfigMap("a"), newJob("deleted"), newJob("collected")
		b.create(owner, deleted)
		collected.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "a", UID: owner.UID}}
		b.launch(collected)
		b.delete(deleted)
		b.delete(owner)
		b.settle()
		pods := b.allPods()
		equal(b, "left", fmt.Sprintln(b.exists(deleted), len(pods), pods[0].GenerateName, pods[0].OwnerReferences), "false 1 deleted- []\n")
	})
}
