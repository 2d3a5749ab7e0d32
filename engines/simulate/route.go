package simulate

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// What operators call the two roles, in labels and in the names of Services.
var (
	writerWords = []string{"primary", "master", "leader", "writer", "write", "rw", "readwrite"}
	readerWords = []string{"replica", "replicas", "secondary", "secondaries", "slave", "slaves", "standby", "follower", "followers", "reader", "read", "ro", "readonly"}
)

// A route is a Service, as a way to one database.
type route struct {
	*corev1.Service
	database string
	selected []*corev1.Pod // of its members
	port     int           // that leads to the database's, or 0
}

func newRoute(service *corev1.Service, database string, members []*corev1.Pod, port int) *route {
	r := &route{Service: service, database: database, selected: matching(service.Spec.Selector, members)}
	if r.headless() { // DNS gives the pods' own addresses
		r.port = port
		return r
	}
	for _, p := range service.Spec.Ports {
		if int(p.TargetPort.IntVal) == port || namesPort(members[0], p.TargetPort.StrVal, port) {
			r.port = int(p.Port)
		}
	}
	return r
}

func matching(selector map[string]string, pods []*corev1.Pod) (matched []*corev1.Pod) {
	for _, pod := range pods {
		if len(selector) > 0 && labels.ValidatedSetSelector(selector).Matches(labels.Set(pod.Labels)) {
			matched = append(matched, pod)
		}
	}
	return matched
}

func namesPort(pod *corev1.Pod, name string, port int) bool {
	for _, c := range pod.Spec.Containers {
		for _, p := range c.Ports {
			if name != "" && p.Name == name && int(p.ContainerPort) == port {
				return true
			}
		}
	}
	return false
}

func (r *route) headless() bool { return r.Spec.ClusterIP == corev1.ClusterIPNone }

// awaitsRole reports whether it would select a member that was labelled as the writer.
func (r *route) awaitsRole(members []*corev1.Pod) bool {
	rest := maps.Clone(r.Spec.Selector)
	maps.DeleteFunc(rest, func(_, value string) bool { return r.isRole(value, writerWords) })
	return len(matching(rest, members)) > 0
}

func (r *route) selectsWriterRole() bool { return r.selectsRole(writerWords) }

func (r *route) namedForWriters() bool { return r.namedFor(writerWords) }

// saysReader lets a name such as db-read-write pass.
func (r *route) saysReader() bool {
	return !r.selectsWriterRole() && (r.selectsRole(readerWords) || r.namedFor(readerWords) && !r.namedForWriters())
}

func (r *route) selectsRole(words []string) bool {
	for _, value := range r.Spec.Selector {
		if r.isRole(value, words) {
			return true
		}
	}
	return false
}

func (r *route) isRole(value string, words []string) bool {
	return value != r.database && slices.Contains(words, strings.ToLower(value))
}

func (r *route) namedFor(words []string) bool {
	return slices.ContainsFunc(r.words(r.Name), func(word string) bool { return slices.Contains(words, word) })
}

// ofOneMember reports whether it is the address of one pod, whatever its role: it has that pod's name or ordinal.
func (r *route) ofOneMember() bool {
	if len(r.selected) != 1 {
		return false
	}
	pod := r.selected[0].Name
	return r.Name == pod || slices.ContainsFunc(r.words(r.Name), func(word string) bool {
		return strings.Trim(word, digits) == "" && slices.Contains(r.words(pod), word)
	})
}

// words splits what a name adds to that of the database.
func (r *route) words(name string) []string {
	return strings.FieldsFunc(strings.Replace(name, r.database, "", 1), func(c rune) bool { return c == '-' })
}
