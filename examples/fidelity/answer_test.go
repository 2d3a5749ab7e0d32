package fidelity

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// An answer is a server's to one call, less what no two servers can agree on.
// Everything that is left out or replaced is in this file.
type answer struct {
	Call     string
	Status   string // ok, gone, or a code and a reason
	Messages []string
	Values   values
}

// values holds the leaves of an object, by path.
type values map[string]string

func (v values) since(before values) values {
	changed := values{}
	maps.Copy(changed, v)
	for path, was := range before {
		if now, ok := v[path]; !ok {
			changed[path] = "<removed>"
		} else if now == was {
			delete(changed, path)
		}
	}
	return changed
}

func (v values) add(path string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		if len(value) == 0 {
			v[path] = "{}"
		}
		for name, field := range value {
			v.add(strings.TrimPrefix(path+"."+name, "."), field)
		}
	case []any:
		for i, element := range value {
			v.add(fmt.Sprintf("%s[%d]", path, i), element)
		}
	default:
		v[path] = fmt.Sprint(value)
	}
}

type replacement struct {
	*regexp.Regexp
	with string
}

var inValues = []replacement{
	{regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`), "<uid>"},
	{regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]{8}Z`), "<time>"},
	{regexp.MustCompile(`\b(10\.0|127\.96)\.\d+\.\d+\b`), "<address>"},
	{regexp.MustCompile(`^3[0-2]\d\d\d$`), "<node port>"},
}

var inMessages = append([]replacement{
	{regexp.MustCompile(`(precondition|record) \(\d+\)`), "$1 (<version>)"},
	{regexp.MustCompile(`(ResourceVersion in [a-z ]+): \d+`), "$1: <version>"},
	// These print the server's internal types, or its storage keys.
	{regexp.MustCompile(`(?s)\n.*`), ""},
	{regexp.MustCompile(`Invalid value: \{.*\}:`), "Invalid value: {…}:"},
	{regexp.MustCompile(`StorageError: .* AdditionalErrorMsg: `), ""},
	// The simulator links Kubernetes' libraries of 1.35 or later, which reworded these.
	{regexp.MustCompile(`(ownerReferences)\[\d+\](\.\w+): Required value`), `$1$2: Invalid value: ""`},
	{regexp.MustCompile(`no more than (\d+) bytes`), "no more than $1 characters"},
	{regexp.MustCompile(`"\w+": (id is immutable|too many spares)`), "$1"},
}, inValues...)

func (s *session) neutral(text string, replacements []replacement) string {
	if strings.ContainsAny(text, `0123456789"`+"\n") { // most values need no regular expression
		for _, r := range replacements {
			text = r.ReplaceAllString(text, r.with)
		}
	}
	return strings.ReplaceAll(text, s.namespace, "$ns")
}

// values numbers an object's UIDs and versions, so that it still shows when one changes.
func (s *session) values(h *history, obj client.Object) values {
	obj = obj.DeepCopyObject().(client.Object)
	obj.SetManagedFields(nil)
	if name := obj.GetName(); obj.GetGenerateName() != "" {
		obj.SetName(name[:len(name)-5] + "?????")
	}
	v := values{}
	v.add("", must(runtime.DefaultUnstructuredConverter.ToUnstructured(obj)))
	delete(v, "apiVersion") // clients differ on whether a Go type keeps these
	delete(v, "kind")
	for path, seen := range map[string]*[]string{"metadata.uid": &h.uids, "metadata.resourceVersion": &h.resourceVersions} {
		if value, ok := v[path]; ok {
			if !slices.Contains(*seen, value) {
				*seen = append(*seen, value)
			}
			v[path] = "#" + strconv.Itoa(slices.Index(*seen, value)+1)
		}
	}
	for path, value := range v {
		v[path] = s.neutral(value, inValues)
	}
	return v
}

// refusal gives the causes of an error, which servers list in no set order, or else its message.
func (s *session) refusal(err error) answer {
	refused, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return answer{Status: "error", Messages: []string{s.neutral(err.Error(), inMessages)}}
	}
	status := refused.ErrStatus
	a := answer{Status: strings.TrimSpace(fmt.Sprint(status.Code, " ", status.Reason))}
	if status.Details != nil {
		for _, cause := range status.Details.Causes {
			a.Messages = append(a.Messages, s.neutral(strings.TrimPrefix(cause.Field+": "+cause.Message, ": "), inMessages))
		}
	}
	if len(a.Messages) == 0 || !apierrors.IsInvalid(err) && !apierrors.IsConflict(err) {
		a.Messages = append(a.Messages, s.neutral(status.Message, inMessages))
	}
	slices.Sort(a.Messages)
	a.Messages = slices.Compact(a.Messages)
	return a
}

// transcript prints each call, and its answer indented below.
func transcript(answers []answer) string {
	var text strings.Builder
	for _, a := range answers {
		fmt.Fprintf(&text, "%s\n\t%s\n", a.Call, a.Status)
		for _, message := range a.Messages {
			fmt.Fprintf(&text, "\t! %s\n", message)
		}
		for _, path := range slices.Sorted(maps.Keys(a.Values)) {
			fmt.Fprintf(&text, "\t%s\n", strings.TrimSpace(path+": "+a.Values[path]))
		}
	}
	return text.String()
}
