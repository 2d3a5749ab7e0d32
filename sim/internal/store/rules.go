package store

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/api/validation/path"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// rules are what the API server's registry does differently for each kind.
type rules struct {
	generation     bool // metadata.generation counts changes of content
	statusOnCreate bool
	createOnUpdate bool
	needsVersion   bool   // an update must name the version that it replaces
	keptByStatus   string // the field of metadata that a status write leaves alone
	name           validation.ValidateNameFunc
}

func rulesFor(gvk schema.GroupVersionKind, custom bool) rules {
	r := rules{generation: custom, needsVersion: custom, name: validation.NameIsDNSSubdomain}
	switch {
	case custom:
	case gvk.Kind == "StatefulSet":
		r.generation, r.name = true, validation.NameIsDNSLabel
	case gvk.Kind == "Pod":
		r.generation, r.keptByStatus = true, "ownerReferences"
	case gvk.Kind == "Deployment":
		r.generation, r.keptByStatus = true, "labels"
	case gvk.Group == "policy":
		r.generation, r.needsVersion = true, true
	case gvk.Group == "apps" && gvk.Kind != "ControllerRevision", gvk.Group == "batch", gvk.Kind == "CustomResourceDefinition":
		r.generation = true
	case gvk.Kind == "Node":
		r.statusOnCreate = true
	case gvk.Kind == "Service":
		r.createOnUpdate, r.name = true, validation.NameIsDNS1035Label
	case gvk.Kind == "Namespace":
		r.name = validation.ValidateNamespaceName
	case gvk.Kind == "Event", gvk.Group == "rbac.authorization.k8s.io":
		r.name = path.ValidatePathSegmentName
	}
	return r
}

var metadataPath, specPath = field.NewPath("metadata"), field.NewPath("spec")

// setDefaults gives obj what the API server adds as it decodes a request.
func (k *Kind) setDefaults(obj client.Object) {
	switch obj := obj.(type) {
	case *document:
		k.schema.Default(obj.Object)
	case *corev1.Pod:
		defaultPod(obj)
	case *corev1.Service:
		defaultService(&obj.Spec)
	case *corev1.PersistentVolumeClaim:
		defaultClaim(obj)
	case *corev1.Secret:
		defaultSecret(obj)
	case *corev1.Namespace:
		if obj.Name != "" {
			obj.Labels = labels.Merge(obj.Labels, labels.Set{corev1.LabelMetadataName: obj.Name})
		}
	case *appsv1.StatefulSet:
		defaultStatefulSet(&obj.Spec)
	case *appsv1.Deployment:
		defaultDeployment(&obj.Spec)
	case *appsv1.ReplicaSet:
		fillPointer(&obj.Spec.Replicas, 1)
		defaultPodSpec(&obj.Spec.Template.Spec)
	case *batchv1.Job:
		defaultJob(obj)
	case *appsv1.DaemonSet:
		defaultDaemonSet(&obj.Spec)
	case *batchv1.CronJob:
		defaultCronJob(&obj.Spec)
	case *definition:
		apiextensionsv1.SetDefaults_CustomResourceDefinition(obj)
	}
}

// admit does the work of the admission plugins and the kind's strategy, and validates obj. old is nil when it is being created.
func (k *Kind) admit(s *Store, obj, old client.Object) error {
	errs := k.validateMetadata(obj, old)
	switch obj := obj.(type) {
	case *document:
		errs = append(errs, k.validateDocument(obj, typed[*document](old))...)
	case *corev1.Pod:
		errs = append(errs, admitPod(obj, typed[*corev1.Pod](old))...)
	case *corev1.Service:
		errs = append(errs, s.admitService(obj, typed[*corev1.Service](old))...)
	case *corev1.PersistentVolumeClaim:
		old := typed[*corev1.PersistentVolumeClaim](old)
		errs = append(errs, s.admitClaim(obj, old)...)
		if err := s.checkExpansion(obj, old); err != nil && len(errs) == 0 {
			return apierrors.NewForbidden(k.Resource, obj.Name, err)
		}
	case *corev1.Secret:
		errs = append(errs, validateSecret(obj, typed[*corev1.Secret](old))...)
	case *corev1.ConfigMap:
		errs = append(errs, validateConfigMap(obj, typed[*corev1.ConfigMap](old))...)
	case *policyv1.PodDisruptionBudget:
		errs = append(errs, validateBudget(&obj.Spec)...)
	case *corev1.Namespace:
		admitNamespace(obj, typed[*corev1.Namespace](old))
	case *appsv1.StatefulSet:
		errs = append(errs, validateStatefulSet(obj, typed[*appsv1.StatefulSet](old))...)
	case *appsv1.Deployment:
		errs = append(errs, admitDeployment(obj, typed[*appsv1.Deployment](old))...)
	case *appsv1.ReplicaSet:
		errs = append(errs, validateReplicaSet(obj, typed[*appsv1.ReplicaSet](old))...)
	case *batchv1.Job:
		errs = append(errs, admitJob(obj, typed[*batchv1.Job](old))...)
	case *appsv1.DaemonSet:
		errs = append(errs, validateDaemonSet(obj, typed[*appsv1.DaemonSet](old))...)
	case *batchv1.CronJob:
		errs = append(errs, validateCronJob(obj)...)
	case *definition:
		return cmp.Or(k.invalid(obj, errs), k.admitDefinition(obj, typed[*definition](old)))
	}
	return k.invalid(obj, errs)
}

func (k *Kind) invalid(obj client.Object, errs field.ErrorList) error {
	if len(errs) > 0 {
		return apierrors.NewInvalid(k.GroupKind(), obj.GetName(), errs)
	}
	return nil
}

func (k *Kind) validateDocument(doc, old *document) field.ErrorList {
	var before map[string]any
	if old != nil {
		before = old.Object
	}
	return append(k.schema.Validate(doc.Object, before), k.validateScale(doc)...)
}

func typed[T client.Object](obj client.Object) T {
	t, _ := obj.(T)
	return t
}

// fill sets a field that is still zero.
func fill[T comparable](field *T, value T) {
	var zero T
	if *field == zero {
		*field = value
	}
}

// fillPointer sets a field that is still nil.
func fillPointer[T any](field **T, value T) {
	if *field == nil {
		*field = new(value)
	}
}
