package store

import (
	"maps"
	"reflect"
	"sync"
	"weak"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// sources holds the document that each stored object of a Go type was made
// from. An old version stays while anything has it, such as a cache that lags.
type sources struct {
	mu   sync.Mutex
	of   map[weak.Pointer[byte]]*document
	kept int // by the last sweep
}

func identity(obj client.Object) weak.Pointer[byte] {
	return weak.Make((*byte)(reflect.ValueOf(obj).UnsafePointer()))
}

func (s *sources) get(obj client.Object) *document {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.of[identity(obj)]
}

func (s *sources) set(obj client.Object, source *document) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.of == nil {
		s.of = map[weak.Pointer[byte]]*document{}
	}
	if s.of[identity(obj)] = source; len(s.of) > s.kept+max(s.kept/4, 256) {
		maps.DeleteFunc(s.of, func(key weak.Pointer[byte], _ *document) bool { return key.Value() == nil })
		s.kept = len(s.of)
	}
}
