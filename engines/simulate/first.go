package simulate

import "slices"

// First returns the first item for which is holds, or nil.
func First[T any](items []*T, is func(*T) bool) *T {
	if i := slices.IndexFunc(items, is); i >= 0 {
		return items[i]
	}
	return nil
}
