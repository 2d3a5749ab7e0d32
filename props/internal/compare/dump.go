package compare

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/state"
)

// A dump is what a run ended with, in a form that another run could have too.
type dump struct {
	objects []object // the resource's status comes last
	// places are the names of pods and nodes, the longest first. counters are generations and resource versions.
	places   []string
	counters map[string]bool
	times    *regexp.Regexp
}

// An object has its scalars by path. A list of things with names is keyed by those.
type object struct {
	ref    state.Ref
	fields map[string]any
	// kept is why it may stay when it is not wanted. unused says that it is a claim that no pod has.
	kept                 string
	unused, touched      bool
	isStatus, namedByAPI bool
}

func dumpOf(s *state.State) dump {
	d := dump{counters: map[string]bool{s.Resource.GetResourceVersion(): true, strconv.FormatInt(s.Resource.GetGeneration(), 10): true}}
	if d.times = virtualTimes; s.Resource.GetCreationTimestamp().Year() >= 2020 {
		d.times = realTimes
	}
	var used []string
	for _, pod := range s.Pods {
		d.places, used = append(d.places, pod.Name, pod.Spec.NodeName), append(used, state.ClaimsOf(pod)...)
	}
	d.places = slices.DeleteFunc(d.places, func(name string) bool { return name == "" })
	slices.SortFunc(d.places, func(a, b string) int { return len(b) - len(a) })
	var pods []object
	for _, child := range s.Sorted() {
		d.counters[child.GetResourceVersion()], d.counters[strconv.FormatInt(child.GetGeneration(), 10)] = true, true
		if !compared(s, child) {
			continue
		}
		o := object{ref: child.Ref, fields: fieldsOf(child), kept: check.Kept(s, child), touched: child.Touched}
		o.namedByAPI = child.ByOperator && child.GetGenerateName() != "" && len(child.Ref.Name) > 5
		// After a deletion, a claim may be collected just as a new pod takes it, which is a race within Kubernetes.
		if child.GetDeletionTimestamp() != nil && (child.Ref.Kind != state.KindClaim || s.Lives == 1) {
			o.fields["terminating"] = true
		}
		o.unused = child.Ref.Kind == state.KindClaim && !slices.Contains(used, child.Ref.Name)
		if child.Ref.Kind == state.KindPod { // which follow from the others
			pods = append(pods, o)
		} else {
			d.objects = append(d.objects, o)
		}
	}
	status := object{ref: s.Ref, fields: map[string]any{}, isStatus: true}
	flatten(status.fields, "status", s.Content()["status"])
	d.objects = append(append(d.objects, pods...), status)
	return d
}

// compared leaves out work that is done once, and what Kubernetes derives from something else that is compared.
func compared(s *state.State, child *state.Child) bool {
	if pod, ok := child.Object.(*corev1.Pod); ok {
		owner := s.Owner(pod)
		namedAtRandom := owner != nil && (owner.Ref.Kind == "ReplicaSet" || owner.Ref.Kind == "DaemonSet")
		return s.FamilyOf(pod.Name) != "" && !state.Finished(pod) && !namedAtRandom
	}
	return child.Ref.Kind == state.KindClaim || child.ByOperator && child.Ref.Kind != "Job" && child.Ref.Kind != "ControllerRevision"
}

var (
	// Most of a pod or a claim is its history. These parts are what a spec asks for.
	podField   = regexp.MustCompile(`^spec\.(nodeSelector|affinity|tolerations|(initC|c)ontainers\[[^]]*\]\.(image|resources|env|args|command))\b`)
	claimField = regexp.MustCompile(`^spec\.resources\.requests\.storage$`)
	// The server allocates these. A claim template cannot be edited, so the claims themselves are compared.
	allocated = regexp.MustCompile(`^spec\.(clusterIPs?\b|healthCheckNodePort|ports\[.*\]\.nodePort|volumeClaimTemplates\[.*\]\.(status|spec\.resources|apiVersion|kind))`)
)

func fieldsOf(child *state.Child) map[string]any {
	fields := map[string]any{}
	for key, value := range state.Content(child.Object) {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, key) {
			flatten(fields, key, value)
		}
	}
	for key, value := range child.GetLabels() {
		fields["metadata.labels."+key] = value
	}
	for key, value := range child.GetAnnotations() {
		fields["metadata.annotations."+key] = value
	}
	for path, value := range fields {
		switch kind := child.Ref.Kind; {
		case kind == state.KindPod && !podField.MatchString(path), kind == state.KindClaim && !claimField.MatchString(path):
			delete(fields, path)
		case (kind == "Service" || kind == "StatefulSet") && allocated.MatchString(path) && value != corev1.ClusterIPNone:
			delete(fields, path)
		}
	}
	return fields
}

// flatten takes a zero for nothing, as most Go types do.
func flatten(fields map[string]any, path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, below := range value {
			flatten(fields, path+"."+key, below)
		}
	case []any:
		keys := make([]string, len(value))
		for i, item := range value {
			keys[i] = nameOf(item)
			if keys[i] == "" || slices.Contains(keys[:i], keys[i]) {
				keys[i] = strconv.Itoa(i)
			}
			flatten(fields, path+"["+keys[i]+"]", item)
		}
	case nil:
		return
	default:
		if value != "" && value != false && value != int64(0) {
			fields[path] = value
		}
	}
}

func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	for _, key := range [...]string{"name", "type", "key"} {
		if name, ok := fields[key].(string); ok {
			return name
		}
	}
	return ""
}

var (
	// A world's calendar starts in 2000, at Unix time 946684800, or for a served operator today.
	virtualTimes = timesOf(`200\d|1999`, `9[45]\d`)
	realTimes    = timesOf(`20[2-9]\d`, `(1[7-9]|2\d)\d\d`)

	uids      = regexp.MustCompile(`\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`)
	addresses = regexp.MustCompile(`\b127(\.\d{1,3}){3}\b`)
)

// timesOf matches dates in some years, and Unix times that begin with some millions of seconds.
func timesOf(years, millions string) *regexp.Regexp {
	return regexp.MustCompile(`\b(` + years + `)-?\d\d-?\d\d([T -]?\d\d[:-]?\d\d[:-]?\d\d([.,]\d+)?( ?(Z|[+-]\d\d:?\d\d))?( UTC)?( m=\S+)?)?|\b` + millions + `\d{6}(\d{3}){0,3}\b`)
}

const someTime = "<time>"

// plain returns a value without what any two runs may differ in.
func (d dump) plain(value any) string {
	text := uids.ReplaceAllString(fmt.Sprint(value), "<uid>")
	text = addresses.ReplaceAllString(d.times.ReplaceAllString(text, someTime), "<address>")
	for _, place := range d.places {
		text = strings.ReplaceAll(text, place, "<place>")
	}
	return text
}
