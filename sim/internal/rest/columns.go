package rest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metatable "k8s.io/apimachinery/pkg/api/meta/table"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/kubelet"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// A cell is one value of a row. A column whose name begins with + shows only with -o wide.
type cell struct {
	column string
	value  any
}

// cells follows the API server's printers. It takes an empty object too, for the columns.
func cells(obj client.Object) []cell {
	name, age := cell{"Name", obj.GetName()}, cell{"Age", metatable.ConvertToHumanReadableDateType(obj.GetCreationTimestamp())}
	switch o := obj.(type) {
	case *corev1.Pod:
		row := kubelet.Row(o)
		return []cell{name, {"Ready", fmt.Sprint(row.Ready, "/", row.Containers)}, {"Status", row.Status}, {"Restarts", row.Restarts}, age,
			{"+IP", orNone(o.Status.PodIP)}, {"+Node", orNone(o.Spec.NodeName)}}
	case *corev1.Node:
		return []cell{name, {"Status", nodeStatus(o)}, {"Roles", nodeRoles(o)}, age, {"Version", o.Status.NodeInfo.KubeletVersion}}
	case *corev1.Namespace:
		return []cell{name, {"Status", o.Status.Phase}, age}
	case *corev1.PersistentVolumeClaim:
		return []cell{name, {"Status", phase(o, o.Status.Phase)}, {"Volume", o.Spec.VolumeName}, {"Capacity", capacity(o.Status.Capacity)},
			{"Access Modes", modes(o.Status.AccessModes)}, {"StorageClass", ptr.Deref(o.Spec.StorageClassName, "")}, age}
	case *corev1.PersistentVolume:
		claim := ptr.Deref(o.Spec.ClaimRef, corev1.ObjectReference{})
		return []cell{name, {"Capacity", capacity(o.Spec.Capacity)}, {"Access Modes", modes(o.Spec.AccessModes)},
			{"Reclaim Policy", o.Spec.PersistentVolumeReclaimPolicy}, {"Status", phase(o, o.Status.Phase)},
			{"Claim", strings.Trim(claim.Namespace+"/"+claim.Name, "/")}, {"StorageClass", o.Spec.StorageClassName}, {"Reason", o.Status.Reason}, age}
	case *corev1.Service:
		ports := join(o.Spec.Ports, func(p corev1.ServicePort) string { return fmt.Sprint(p.Port, "/", p.Protocol) })
		return []cell{name, {"Type", o.Spec.Type}, {"Cluster-IP", orNone(o.Spec.ClusterIP)},
			{"External-IP", orNone(cmp.Or(o.Spec.ExternalName, strings.Join(o.Spec.ExternalIPs, ",")))},
			{"Port(s)", orNone(ports)}, age, {"+Selector", labels.FormatLabels(o.Spec.Selector)}}
	case *corev1.Event:
		return []cell{{"Last Seen", metatable.ConvertToHumanReadableDateType(cmp.Or(o.LastTimestamp, o.CreationTimestamp))},
			{"Type", o.Type}, {"Reason", o.Reason}, {"Object", strings.ToLower(o.InvolvedObject.Kind) + "/" + o.InvolvedObject.Name},
			{"Message", o.Message}, {"+Count", o.Count}, {"+Name", o.Name}}
	case *appsv1.StatefulSet:
		return []cell{name, {"Ready", ratio(o.Status.ReadyReplicas, o.Spec.Replicas)}, age, images(o.Spec.Template)}
	case *appsv1.Deployment:
		return []cell{name, {"Ready", ratio(o.Status.ReadyReplicas, o.Spec.Replicas)}, {"Up-to-date", o.Status.UpdatedReplicas},
			{"Available", o.Status.AvailableReplicas}, age, images(o.Spec.Template)}
	case *appsv1.ReplicaSet:
		return []cell{name, {"Desired", o.Spec.Replicas}, {"Current", o.Status.Replicas}, {"Ready", o.Status.ReadyReplicas}, age, images(o.Spec.Template)}
	case *batchv1.Job:
		return []cell{name, {"Status", jobStatus(o)}, {"Completions", ratio(o.Status.Succeeded, o.Spec.Completions)},
			{"Duration", jobDuration(o)}, age, images(o.Spec.Template)}
	case *policyv1.PodDisruptionBudget:
		unset := intstr.FromString("N/A")
		return []cell{name, {"Min Available", ptr.Deref(o.Spec.MinAvailable, unset)}, {"Max Unavailable", ptr.Deref(o.Spec.MaxUnavailable, unset)},
			{"Allowed Disruptions", o.Status.DisruptionsAllowed}, age}
	}
	return []cell{name, age}
}

func orNone(s string) string { return cmp.Or(s, "<none>") }

func ratio(have int32, want *int32) string { return fmt.Sprint(have, "/", ptr.Deref(want, 1)) }

func join[T any](items []T, format func(T) string) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = format(item)
	}
	return strings.Join(words, ",")
}

func images(template corev1.PodTemplateSpec) cell {
	return cell{"+Images", join(template.Spec.Containers, func(c corev1.Container) string { return c.Image })}
}

func phase[T ~string](obj client.Object, phase T) T {
	if obj.GetDeletionTimestamp() != nil {
		return "Terminating"
	}
	return phase
}

func capacity(resources corev1.ResourceList) string {
	if size, ok := resources[corev1.ResourceStorage]; ok {
		return size.String()
	}
	return ""
}

var shortModes = map[corev1.PersistentVolumeAccessMode]string{
	corev1.ReadWriteOnce: "RWO", corev1.ReadOnlyMany: "ROX", corev1.ReadWriteMany: "RWX", corev1.ReadWriteOncePod: "RWOP",
}

func modes(modes []corev1.PersistentVolumeAccessMode) string {
	return join(modes, func(mode corev1.PersistentVolumeAccessMode) string { return shortModes[mode] })
}

func nodeStatus(node *corev1.Node) string {
	status := "NotReady"
	if slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}) {
		status = "Ready"
	}
	if node.Spec.Unschedulable {
		status += ",SchedulingDisabled"
	}
	return status
}

func nodeRoles(node *corev1.Node) string {
	var roles []string
	for label := range node.Labels {
		if role, ok := strings.CutPrefix(label, "node-role.kubernetes.io/"); ok {
			roles = append(roles, role)
		}
	}
	slices.Sort(roles)
	return orNone(strings.Join(roles, ","))
}

func jobStatus(job *batchv1.Job) batchv1.JobConditionType {
	for _, typ := range []batchv1.JobConditionType{batchv1.JobComplete, batchv1.JobFailed, batchv1.JobSuspended} {
		if slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == typ && c.Status == corev1.ConditionTrue }) {
			return typ
		}
	}
	return phase[batchv1.JobConditionType](job, "Running")
}

func jobDuration(job *batchv1.Job) string {
	if job.Status.StartTime == nil {
		return ""
	}
	return duration.HumanDuration(ptr.Deref(job.Status.CompletionTime, store.Now()).Sub(job.Status.StartTime.Time))
}
