package sim

import (
	"cmp"
	"hash/crc32"
	"maps"
	"net/netip"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/sim/internal/kube"
)

// A Node describes a machine.
type Node struct {
	Name, Zone string
	// CPUs and MemoryGiB are what pods may request. They default to 64 and 256.
	CPUs, MemoryGiB int64
	Labels          map[string]string
	Taints          []corev1.Taint
}

// DefaultNodes returns node-0 to node-5, two each in zone-a, zone-b and zone-c.
func DefaultNodes() []Node {
	nodes := make([]Node, 6)
	for i := range nodes {
		nodes[i] = Node{Name: "node-" + strconv.Itoa(i), Zone: "zone-" + string(rune('a'+i%3))}
	}
	return nodes
}

// Object returns n as a ready Node. Creating it adds the machine to a world.
func (n Node) Object() *corev1.Node {
	labels := map[string]string{corev1.LabelHostname: n.Name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
	if n.Zone != "" {
		labels[corev1.LabelTopologyZone] = n.Zone
	}
	maps.Copy(labels, n.Labels)
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:              *resource.NewQuantity(cmp.Or(n.CPUs, 64), resource.DecimalSI),
		corev1.ResourceMemory:           *resource.NewQuantity(cmp.Or(n.MemoryGiB, 256)<<30, resource.BinarySI),
		corev1.ResourceEphemeralStorage: *resource.NewQuantity(500<<30, resource.BinarySI),
		corev1.ResourcePods:             *resource.NewQuantity(110, resource.DecimalSI),
	}
	sum := crc32.ChecksumIEEE([]byte(n.Name))
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: labels},
		Spec:       corev1.NodeSpec{Taints: n.Taints},
		Status: corev1.NodeStatus{
			Capacity:    capacity,
			Allocatable: maps.Clone(capacity),
			Addresses:   []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: netip.AddrFrom4([4]byte{127, 64, byte(sum >> 8), byte(sum)}).String()}},
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady"}},
		},
	}
}

// StorageClass returns a class of zonal, expandable disks that are provisioned
// for their first pod. A world starts with one, "standard", as its default.
func StorageClass(name string) *storagev1.StorageClass {
	return &storagev1.StorageClass{
		ObjectMeta:           metav1.ObjectMeta{Name: name},
		Provisioner:          kube.Driver,
		ReclaimPolicy:        new(corev1.PersistentVolumeReclaimDelete),
		VolumeBindingMode:    new(storagev1.VolumeBindingWaitForFirstConsumer),
		AllowVolumeExpansion: new(true),
	}
}

func (w *World) nodeObject(n Node) *corev1.Node {
	node := n.Object()
	node.Status.NodeInfo.KubeletVersion = w.store.GitVersion()
	return node
}
