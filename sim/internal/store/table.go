package store

import (
	"slices"
	"sort"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Table holds objects in the order in which the API server lists them.
// The zero Table is empty.
type Table struct {
	keys    []client.ObjectKey
	objects []client.Object
}

func (t *Table) find(key client.ObjectKey) (int, bool) {
	return slices.BinarySearchFunc(t.keys, key, func(a, b client.ObjectKey) int {
		if a.Namespace != b.Namespace {
			return strings.Compare(a.Namespace, b.Namespace)
		}
		return strings.Compare(a.Name, b.Name)
	})
}

// Get returns the object at key, or nil.
func (t *Table) Get(key client.ObjectKey) client.Object {
	if i, ok := t.find(key); ok {
		return t.objects[i]
	}
	return nil
}

// In returns the objects of one namespace, or of all if it is empty. The slice
// is good until the next Apply.
func (t *Table) In(namespace string) []client.Object {
	if namespace == "" {
		return t.objects
	}
	from, _ := t.find(client.ObjectKey{Namespace: namespace})
	n := sort.Search(len(t.keys)-from, func(i int) bool { return t.keys[from+i].Namespace != namespace })
	return t.objects[from : from+n]
}

// Apply makes the change.
func (t *Table) Apply(c Change) {
	key := client.ObjectKeyFromObject(c.Object())
	switch i, found := t.find(key); {
	case c.New != nil && found:
		t.objects[i] = c.New
	case c.New != nil:
		t.keys, t.objects = slices.Insert(t.keys, i, key), slices.Insert(t.objects, i, c.New)
	case found:
		t.keys, t.objects = slices.Delete(t.keys, i, i+1), slices.Delete(t.objects, i, i+1)
	}
}
