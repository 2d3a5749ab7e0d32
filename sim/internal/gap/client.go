package gap

import (
	"runtime"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ClientIsMapping reports whether this goroutine is in a client of controller-runtime
// that looks up a kind in order to make a call. Such a call fails before it sends a
// request, so only the stack tells it from a question whether the kind exists.
func ClientIsMapping() bool {
	const client = "sigs.k8s.io/controller-runtime/pkg/client."
	pcs := make([]uintptr, 64)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if strings.HasPrefix(frame.Function, client+"(*clientRestResources).") || strings.HasPrefix(frame.Function, client+"(*metadataClient).") {
			return true
		}
	}
	return false
}

// Mapper returns m, made to count the kinds that a client fails to find in it.
func (l *Log) Mapper(m meta.RESTMapper) meta.RESTMapper { return mapper{m, l} }

type mapper struct {
	meta.RESTMapper
	log *Log
}

func (m mapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	mapping, err := m.RESTMapper.RESTMapping(kind, versions...)
	if meta.IsNoMatchError(err) && ClientIsMapping() {
		m.log.Refused(UnservedKind(kind))
	}
	return mapping, err
}
