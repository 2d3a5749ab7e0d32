package store

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var dataPath, binaryDataPath = field.NewPath("data"), field.NewPath("binaryData")

func defaultSecret(secret *corev1.Secret) {
	for key, value := range secret.StringData {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[key] = []byte(value)
	}
	secret.StringData = nil
	fill(&secret.Type, corev1.SecretTypeOpaque)
}

func validateSecret(secret, old *corev1.Secret) field.ErrorList {
	lacking := func(keys ...string) (errs field.ErrorList) {
		for _, key := range keys {
			if _, ok := secret.Data[key]; !ok {
				errs = append(errs, field.Required(dataPath.Key(key), ""))
			}
		}
		return errs
	}
	errs := validateKeys(dataPath, secret.Data)
	switch secret.Type {
	case corev1.SecretTypeTLS:
		errs = append(errs, lacking(corev1.TLSCertKey, corev1.TLSPrivateKeyKey)...)
	case corev1.SecretTypeBasicAuth:
		if missing := lacking(corev1.BasicAuthUsernameKey, corev1.BasicAuthPasswordKey); len(missing) > 1 { // one is enough
			errs = append(errs, missing...)
		}
	}
	if old == nil {
		return errs
	}
	return slices.Concat(errs, apivalidation.ValidateImmutableField(secret.Type, old.Type, field.NewPath("type")),
		frozen(old.Immutable, immutablePath, secret.Immutable, old.Immutable), frozen(old.Immutable, dataPath, secret.Data, old.Data))
}

func validateConfigMap(m, old *corev1.ConfigMap) field.ErrorList {
	errs := append(validateKeys(dataPath, m.Data), validateKeys(binaryDataPath, m.BinaryData)...)
	for _, key := range slices.Sorted(maps.Keys(m.BinaryData)) {
		if _, ok := m.Data[key]; ok {
			errs = append(errs, field.Invalid(dataPath.Key(key), key, "duplicate of key present in binaryData"))
		}
	}
	if old == nil {
		return errs
	}
	return slices.Concat(errs, frozen(old.Immutable, immutablePath, m.Immutable, old.Immutable),
		frozen(old.Immutable, dataPath, m.Data, old.Data), frozen(old.Immutable, binaryDataPath, m.BinaryData, old.BinaryData))
}

func validateKeys[T any](path *field.Path, data map[string]T) (errs field.ErrorList) {
	for _, key := range slices.Sorted(maps.Keys(data)) {
		errs = append(errs, complain(path.Key(key), key, validation.IsConfigMapKey)...)
	}
	return errs
}

var immutablePath = field.NewPath("immutable")

func frozen[T any](immutable *bool, path *field.Path, now, before T) field.ErrorList {
	if !ptr.Deref(immutable, false) || Equal(now, before) {
		return nil
	}
	return field.ErrorList{field.Forbidden(path, "field is immutable when `immutable` is set")}
}
