package store

import (
	"bytes"
	"reflect"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Equal reports whether two API values would be stored alike: nil equals empty,
// quantities compare by value, and times to the second. It is several times
// faster than equality.Semantic, chiefly by skipping what the two share.
func Equal[T any](a, b T) bool { return equal(reflect.ValueOf(&a).Elem(), reflect.ValueOf(&b).Elem()) }

var (
	quantityType  = reflect.TypeFor[resource.Quantity]()
	timeType      = reflect.TypeFor[metav1.Time]()
	microTimeType = reflect.TypeFor[metav1.MicroTime]()
)

func equal(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.String:
		return a.String() == b.String()
	case reflect.Pointer:
		if a.UnsafePointer() == b.UnsafePointer() {
			return true
		}
		return !a.IsNil() && !b.IsNil() && equal(a.Elem(), b.Elem())
	case reflect.Struct:
		return equalStructs(a, b)
	case reflect.Slice:
		return a.Len() == b.Len() && (a.UnsafePointer() == b.UnsafePointer() || equalElements(a, b))
	case reflect.Array:
		return equalElements(a, b)
	case reflect.Map:
		return a.Len() == b.Len() && (a.Len() == 0 || a.UnsafePointer() == b.UnsafePointer() || equalMaps(a, b))
	case reflect.Interface:
		if a.IsNil() || b.IsNil() {
			return a.IsNil() == b.IsNil()
		}
		return a.Elem().Type() == b.Elem().Type() && equal(a.Elem(), b.Elem())
	default:
		return a.Equal(b)
	}
}

func equalStructs(a, b reflect.Value) bool {
	if a.CanInterface() {
		switch a.Type() {
		case quantityType:
			x := as[resource.Quantity](a)
			return x.Cmp(as[resource.Quantity](b)) == 0
		case timeType:
			return as[metav1.Time](a).Unix() == as[metav1.Time](b).Unix()
		case microTimeType:
			return as[metav1.MicroTime](a).UnixMicro() == as[metav1.MicroTime](b).UnixMicro()
		}
	}
	for i := range a.NumField() {
		if !equal(a.Field(i), b.Field(i)) {
			return false
		}
	}
	return true
}

func equalElements(a, b reflect.Value) bool {
	if a.Kind() == reflect.Slice && a.Type().Elem().Kind() == reflect.Uint8 {
		return bytes.Equal(a.Bytes(), b.Bytes())
	}
	for i := range a.Len() {
		if !equal(a.Index(i), b.Index(i)) {
			return false
		}
	}
	return true
}

func equalMaps(a, b reflect.Value) bool {
	for entry := a.MapRange(); entry.Next(); {
		if other := b.MapIndex(entry.Key()); !other.IsValid() || !equal(entry.Value(), other) {
			return false
		}
	}
	return true
}

func as[T any](v reflect.Value) T {
	t, _ := reflect.TypeAssert[T](v)
	return t
}
