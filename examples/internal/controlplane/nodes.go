package controlplane

import (
	"context"
	"math/rand/v2"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	heartbeat = 5 * time.Second
	// managed is how a kubelet leaves attaching to the controller manager.
	managed = "volumes.kubernetes.io/controller-managed-attach-detach"
)

// Nodes stands in for the kubelet of every Node, and for the CSI driver of every StorageClass.
type Nodes struct {
	t       testing.TB
	ctx     context.Context
	client  client.Client
	cache   cache.Cache
	run     func(context.Context, *Pod)
	disks   string // holds a folder for each PersistentVolume
	wake    chan struct{}
	running sync.WaitGroup

	mu      sync.Mutex
	address netip.Addr // the last that a pod was given
	pods    map[types.UID]*Pod
	silent  map[string]bool
	beats   map[string]time.Time
}

// StartNodes starts the stand-ins. Create a Node, with its capacity, to add a
// machine, and a StorageClass, with any provisioner, to have claims served.
//
// run is the life of a pod's containers. It is called once the pod's volumes
// are attached, and must return when ctx ends: when the pod is deleted, or the
// test is over. If it returns sooner, the pod is not Ready, and a second later
// it is called again. With nil, pods are Ready at once.
func (p *Plane) StartNodes(t testing.TB, run func(ctx context.Context, pod *Pod)) *Nodes {
	t.Helper()
	if run == nil {
		run = func(ctx context.Context, pod *Pod) {
			pod.SetReady(true)
			<-ctx.Done()
		}
	}
	n := &Nodes{
		t: t, ctx: t.Context(), run: run, disks: t.TempDir(), wake: make(chan struct{}, 1),
		pods: map[types.UID]*Pod{}, silent: map[string]bool{}, beats: map[string]time.Time{},
		// A range of its own, so that tests side by side can listen on the same ports.
		address: netip.AddrFrom4([4]byte{127, byte(128 + rand.N(120)), byte(rand.N(256)), 0}),
	}
	var err error
	n.client, err = client.New(p.Config, client.Options{})
	must(t, err)
	n.cache, err = cache.New(p.Config, cache.Options{})
	must(t, err)
	for _, kind := range []client.Object{&corev1.Node{}, &corev1.Pod{}, &corev1.PersistentVolumeClaim{}, &corev1.PersistentVolume{}, &storagev1.VolumeAttachment{}, &storagev1.StorageClass{}} {
		informer, err := n.cache.GetInformer(n.ctx, kind)
		must(t, err)
		_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc: func(any) { n.poke() }, UpdateFunc: func(_, _ any) { n.poke() }, DeleteFunc: func(any) { n.poke() },
		})
		must(t, err)
	}
	t.Cleanup(n.running.Wait)
	n.running.Go(func() { n.ok(n.cache.Start(n.ctx)) })
	n.running.Go(n.loop)
	return n
}

// Silence cuts a node's kubelet off from the API server until resume is called. Its pods run on.
func (n *Nodes) Silence(node string) (resume func()) {
	set := func(silent bool) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.silent[node] = silent
		n.poke()
	}
	set(true)
	return func() { set(false) }
}

func (n *Nodes) poke() {
	select {
	case n.wake <- struct{}{}:
	default:
	}
}

func (n *Nodes) loop() {
	for n.cache.WaitForCacheSync(n.ctx) && n.ctx.Err() == nil {
		n.sync()
		select {
		case <-n.wake:
		case <-time.After(time.Second):
		case <-n.ctx.Done():
		}
	}
}

// ok reports whether a call succeeded. One that lost a race is made again by the next pass.
func (n *Nodes) ok(err error) bool {
	if err != nil && n.ctx.Err() == nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && !apierrors.IsAlreadyExists(err) {
		n.t.Logf("stand-in: %v", err)
	}
	return err == nil
}

func (n *Nodes) sync() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.syncVolumes()
	var nodes corev1.NodeList
	var pods corev1.PodList
	if !n.ok(n.cache.List(n.ctx, &nodes)) || !n.ok(n.cache.List(n.ctx, &pods)) {
		return
	}
	for _, node := range nodes.Items {
		if !n.silent[node.Name] {
			n.report(&node, n.syncPods(&node, pods.Items))
		}
	}
}

func (n *Nodes) report(node *corev1.Node, inUse []corev1.UniqueVolumeName) {
	if time.Since(n.beats[node.Name]) > heartbeat {
		lease := &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceNodeLease, Name: node.Name},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: &node.Name, RenewTime: new(metav1.NowMicro())},
		}
		err := n.client.Patch(n.ctx, lease, client.Merge)
		if apierrors.IsNotFound(err) {
			err = n.client.Create(n.ctx, lease)
		}
		if n.ok(err) {
			n.beats[node.Name] = time.Now()
		}
	}
	ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	if ready && node.Annotations[managed] != "" && slices.Equal(node.Status.VolumesInUse, inUse) {
		return
	}
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, managed, "true")
	node.Status.VolumesInUse = inUse
	if !ready {
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now()}}
	}
	n.ok(n.client.Status().Update(n.ctx, node))
}
