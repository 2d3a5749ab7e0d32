package host

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/reference"
)

type recorder struct {
	operator *Operator
	source   string
}

func (r recorder) Event(obj runtime.Object, eventType, reason, message string) {
	o := r.operator
	about, err := reference.GetReference(o.Store.Scheme, obj)
	if err != nil {
		return // client-go's recorder drops these too
	}
	o.Loop.Post(Actor+" event "+about.Name+" "+reason, func() {
		if o.diedAt != nil && o.Loop.Now() > *o.diedAt {
			return // a goroutine has outlived its process
		}
		o.Cluster.Event(corev1.Event{InvolvedObject: *about, Type: eventType, Reason: reason, Message: message, Source: corev1.EventSource{Component: r.source}})
	})
}

func (r recorder) Eventf(obj runtime.Object, eventType, reason, format string, args ...any) {
	r.Event(obj, eventType, reason, fmt.Sprintf(format, args...))
}

func (r recorder) AnnotatedEventf(obj runtime.Object, _ map[string]string, eventType, reason, format string, args ...any) {
	r.Eventf(obj, eventType, reason, format, args...)
}

type eventsRecorder struct{ core recorder }

func (r eventsRecorder) Eventf(regarding, _ runtime.Object, eventType, reason, _, format string, args ...any) {
	r.core.Eventf(regarding, eventType, reason, format, args...)
}

func (r eventsRecorder) AnnotatedEventf(regarding, related runtime.Object, _ map[string]string, eventType, reason, action, format string, args ...any) {
	r.Eventf(regarding, related, eventType, reason, action, format, args...)
}
