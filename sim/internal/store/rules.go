package store

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/api/validation/path"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// rules are what the API server's registry does differently for each kind.
type rules struct {
	generation     bool // metadata.generation counts changes of content
	statusOnCreate bool
	name           validation.ValidateNameFunc
}

func rulesFor(gvk schema.GroupVersionKind, custom bool) rules {
	r := rules{generation: custom, name: validation.NameIsDNSSubdomain}
	switch {
	case custom:
	case gvk.Kind == "StatefulSet":
		r.generation, r.name = true, validation.NameIsDNSLabel
	case gvk.Kind == "Pod", gvk.Group == "apps" && gvk.Kind != "ControllerRevision", gvk.Group == "batch", gvk.Group == "policy":
		r.generation = true
	case gvk.Kind == "Node":
		r.statusOnCreate = true
	case gvk.Kind == "Service":
		r.name = validation.NameIsDNS1035Label
	case gvk.Kind == "Namespace":
		r.name = validation.ValidateNamespaceName
	case gvk.Kind == "Event", gvk.Group == "rbac.authorization.k8s.io":
		r.name = path.ValidatePathSegmentName
	}
	return r
}

var metadataPath, specPath = field.NewPath("metadata"), field.NewPath("spec")

// admit defaults and validates obj. old is nil when it is being created.
func (k *Kind) admit(s *Store, obj, old client.Object) error {
	errs := k.validateMetadata(obj, old)
	switch obj := obj.(type) {
	case *document:
		var before map[string]any
		if old != nil {
			before = old.(*document).Object
		}
		errs = append(errs, k.schema.Admit(obj.Object, before)...)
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
		errs = append(errs, admitSecret(obj, typed[*corev1.Secret](old))...)
	case *corev1.ConfigMap:
		if old := typed[*corev1.ConfigMap](old); old != nil {
			errs = append(errs, frozen(old.Immutable, obj.Immutable, Equal(obj.Data, old.Data) && Equal(obj.BinaryData, old.BinaryData))...)
		}
	case *corev1.Namespace:
		admitNamespace(obj, typed[*corev1.Namespace](old))
	case *appsv1.StatefulSet:
		errs = append(errs, admitStatefulSet(obj, typed[*appsv1.StatefulSet](old))...)
	case *appsv1.Deployment:
		errs = append(errs, admitDeployment(obj, typed[*appsv1.Deployment](old))...)
	case *appsv1.ReplicaSet:
		errs = append(errs, admitReplicaSet(obj, typed[*appsv1.ReplicaSet](old))...)
	case *batchv1.Job:
		errs = append(errs, admitJob(obj, typed[*batchv1.Job](old))...)
	}
	if len(errs) > 0 {
		return apierrors.NewInvalid(k.GroupKind(), obj.GetName(), errs)
	}
	return nil
}

func typed[T client.Object](obj client.Object) T {
	t, _ := obj.(T)
	return t
}

// validateMetadata checks, on an update, only what has changed: the regular
// expressions would otherwise cost more than all the rest of the write.
func (k *Kind) validateMetadata(obj, old client.Object) (errs field.ErrorList) {
	if old == nil {
		return validation.ValidateObjectMetaAccessor(obj, k.Namespaced, k.rules.name, metadataPath)
	}
	errs = metav1validation.ValidateLabels(changed(obj.GetLabels(), old.GetLabels()), metadataPath.Child("labels"))
	if !maps.Equal(obj.GetAnnotations(), old.GetAnnotations()) {
		errs = append(errs, validation.ValidateAnnotations(obj.GetAnnotations(), metadataPath.Child("annotations"))...)
	}
	if !Equal(obj.GetOwnerReferences(), old.GetOwnerReferences()) {
		errs = append(errs, validation.ValidateOwnerReferences(obj.GetOwnerReferences(), metadataPath.Child("ownerReferences"))...)
	}
	if finalizers := obj.GetFinalizers(); !slices.Equal(finalizers, old.GetFinalizers()) {
		errs = append(errs, validation.ValidateFinalizers(finalizers, metadataPath.Child("finalizers"))...)
		if old.GetDeletionTimestamp() != nil {
			errs = append(errs, validation.ValidateNoNewFinalizers(finalizers, old.GetFinalizers(), metadataPath.Child("finalizers"))...)
		}
	}
	return errs
}

func changed(now, before map[string]string) map[string]string {
	diff := map[string]string{}
	for key, value := range now {
		if was, ok := before[key]; !ok || was != value {
			diff[key] = value
		}
	}
	return diff
}

func admitSecret(secret, old *corev1.Secret) field.ErrorList {
	for key, value := range secret.StringData {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[key] = []byte(value)
	}
	secret.StringData = nil
	fill(&secret.Type, corev1.SecretTypeOpaque)
	if old == nil {
		return nil
	}
	return append(validation.ValidateImmutableField(secret.Type, old.Type, field.NewPath("type")),
		frozen(old.Immutable, secret.Immutable, Equal(secret.Data, old.Data))...)
}

func frozen(was, is *bool, sameData bool) field.ErrorList {
	const message = "field is immutable when `immutable` is set"
	switch {
	case !ptr.Deref(was, false):
	case !ptr.Deref(is, false):
		return field.ErrorList{field.Forbidden(field.NewPath("immutable"), message)}
	case !sameData:
		return field.ErrorList{field.Forbidden(field.NewPath("data"), message)}
	}
	return nil
}

func admitNamespace(namespace, old *corev1.Namespace) {
	if old != nil {
		namespace.Spec.Finalizers = old.Spec.Finalizers
		return
	}
	namespace.Spec.Finalizers = []corev1.FinalizerName{corev1.FinalizerKubernetes}
	namespace.Status.Phase = corev1.NamespaceActive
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
