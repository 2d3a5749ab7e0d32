package store

import (
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	fieldselectors "k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Filter picks objects for a list or a watch. The zero Filter picks all.
type Filter struct {
	Namespace string
	Labels    labels.Selector
	Fields    fieldselectors.Selector
}

// ParseFilter returns the filter that a request's selectors stand for.
func ParseFilter(namespace string, opts metav1.ListOptions) (f Filter, err error) {
	f.Namespace = namespace
	if f.Labels, err = labels.Parse(opts.LabelSelector); err == nil {
		f.Fields, err = fieldselectors.ParseSelector(opts.FieldSelector)
	}
	if err != nil {
		return f, apierrors.NewBadRequest(err.Error())
	}
	return f, nil
}

// Check refuses a field that the API server cannot select k by.
func (f Filter) Check(k *Kind) error {
	if f.Fields == nil {
		return nil
	}
	known := selectable(k.New())
	for _, requirement := range f.Fields.Requirements() {
		if !known.Has(requirement.Field) {
			return apierrors.NewBadRequest(fmt.Sprintf("field label not supported: %s", requirement.Field))
		}
	}
	return nil
}

// Matches reports whether f picks obj, which may be nil.
func (f Filter) Matches(obj client.Object) bool {
	return obj != nil &&
		(f.Namespace == "" || obj.GetNamespace() == "" || obj.GetNamespace() == f.Namespace) &&
		(f.Labels == nil || f.Labels.Matches(labels.Set(obj.GetLabels()))) &&
		(f.Fields == nil || f.Fields.Empty() || f.Fields.Matches(selectable(obj)))
}

// Pick returns the objects of t that f picks.
func (f Filter) Pick(k *Kind, t *Table) []client.Object {
	var picked []client.Object
	for _, obj := range t.In(k.Key(f.Namespace, "").Namespace) {
		if f.Matches(obj) {
			picked = append(picked, obj)
		}
	}
	return picked
}

func selectable(obj client.Object) fieldselectors.Set {
	set := fieldselectors.Set{"metadata.name": obj.GetName(), "metadata.namespace": obj.GetNamespace()}
	switch obj := obj.(type) {
	case *corev1.Pod:
		set["spec.nodeName"] = obj.Spec.NodeName
		set["spec.restartPolicy"] = string(obj.Spec.RestartPolicy)
		set["spec.schedulerName"] = obj.Spec.SchedulerName
		set["spec.serviceAccountName"] = obj.Spec.ServiceAccountName
		set["status.phase"] = string(obj.Status.Phase)
		set["status.podIP"] = obj.Status.PodIP
	case *corev1.Node:
		set["spec.unschedulable"] = strconv.FormatBool(obj.Spec.Unschedulable)
	case *corev1.Secret:
		set["type"] = string(obj.Type)
	case *corev1.Event:
		set["involvedObject.kind"] = obj.InvolvedObject.Kind
		set["involvedObject.namespace"] = obj.InvolvedObject.Namespace
		set["involvedObject.name"] = obj.InvolvedObject.Name
		set["involvedObject.uid"] = string(obj.InvolvedObject.UID)
		set["reason"] = obj.Reason
		set["type"] = obj.Type
	}
	return set
}
