package store

import (
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Contents returns the objects of every kind in a namespace, in a stable order.
func (s *Store) Contents(namespace string) (objects []client.Object) {
	s.mu.Lock()
	kinds := slices.Collect(maps.Values(s.byGVK))
	s.mu.Unlock()
	slices.SortFunc(kinds, func(a, b *Kind) int { return strings.Compare(a.String(), b.String()) })
	for _, k := range kinds {
		objects = append(objects, k.objects.In(namespace)...)
	}
	return objects
}
