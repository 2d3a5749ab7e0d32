package store

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Difference is a field that a write changed. Old or New is nil if it came or went.
type Difference struct {
	// Path is as in JSON, such as .status.conditions.0.message.
	Path     string
	Old, New any
}

// Differences returns the innermost fields in which two objects of one type are not [Equal], in no order.
func Differences(before, after client.Object) []Difference {
	a, b := reflect.ValueOf(before), reflect.ValueOf(after)
	if doc, ok := before.(*document); ok {
		a, b = reflect.ValueOf(doc.Object), reflect.ValueOf(after.(*document).Object)
	}
	var d differences
	d.compare("", a, b)
	return d
}

type differences []Difference

func (d *differences) compare(path string, a, b reflect.Value) {
	a, b = indirect(a), indirect(b)
	switch {
	case !a.IsValid() && !b.IsValid():
	case !a.IsValid() || !b.IsValid() || a.Type() != b.Type():
		*d = append(*d, Difference{path, valueOf(a), valueOf(b)})
	case equal(a, b):
	case a.Kind() == reflect.Struct && transparent(a.Type()):
		for i := range a.NumField() {
			if !equal(a.Field(i), b.Field(i)) {
				d.compare(path+step(a.Type().Field(i)), a.Field(i), b.Field(i))
			}
		}
	case a.Kind() == reflect.Map:
		d.compareMaps(path, a, b)
	case a.Kind() == reflect.Slice && a.Len() == b.Len() && a.Type().Elem().Kind() != reflect.Uint8:
		for i := range a.Len() {
			d.compare(path+"."+strconv.Itoa(i), a.Index(i), b.Index(i))
		}
	default:
		*d = append(*d, Difference{path, valueOf(a), valueOf(b)})
	}
}

func (d *differences) compareMaps(path string, a, b reflect.Value) {
	for _, key := range a.MapKeys() {
		d.compare(fmt.Sprint(path, ".", key), a.MapIndex(key), b.MapIndex(key))
	}
	for _, key := range b.MapKeys() {
		if !a.MapIndex(key).IsValid() {
			d.compare(fmt.Sprint(path, ".", key), reflect.Value{}, b.MapIndex(key))
		}
	}
}

// transparent reports whether a struct is a set of fields, and not one value such as a time or a quantity.
func transparent(t reflect.Type) bool {
	for field := range t.Fields() {
		if !field.IsExported() {
			return false
		}
	}
	return t != timeType && t != microTimeType
}

func step(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	switch {
	case name != "":
		return "." + name
	case field.Anonymous:
		return ""
	}
	return "." + field.Name
}

func indirect(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return v
}

func valueOf(v reflect.Value) any {
	if !v.IsValid() {
		return nil
	}
	return v.Interface()
}
