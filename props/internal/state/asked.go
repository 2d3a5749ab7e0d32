package state

import (
	"fmt"
	"maps"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Words are the values in a spec, and the keys of its maps. They tell what in a child came from the user.
type Words map[string]bool

// Has compares quantities by their amounts.
func (w Words) Has(word string) bool { return w[canonical(word)] }

// WordsIn returns those of some JSON values.
func WordsIn(values ...any) Words {
	w := Words{}
	Leaves(values, nil, func(path []string, value any) {
		w[canonical(fmt.Sprint(value))] = true
		if len(path) > 2 {
			w[path[len(path)-1]] = true
		}
	})
	return w
}

func (w Words) add(content map[string]any, labels, annotations map[string]string) {
	maps.Copy(w, WordsIn(content["spec"]))
	for _, marks := range [...]map[string]string{labels, annotations} {
		for name, value := range marks {
			w[name], w[canonical(value)] = true, true
		}
	}
}

func canonical(word string) string {
	// An exponent could take for ever to work out.
	if len(word) > 20 || strings.ContainsAny(word, "eE") {
		return word
	}
	if amount, err := resource.ParseQuantity(word); err == nil {
		return amount.String()
	}
	return word
}

// Asked returns the words of the present spec, and those that only earlier ones had.
func (s *State) Asked() (present, withdrawn Words) {
	present, withdrawn = Words{}, Words{}
	present.add(s.Content(), s.Labels, s.Annotations)
	for _, was := range s.Earlier {
		withdrawn.add(Content(was), was.GetLabels(), was.GetAnnotations())
	}
	kept := Words{} // by the operator, on the resource itself
	kept.add(nil, s.Resource.GetLabels(), s.Resource.GetAnnotations())
	for word := range withdrawn {
		if present[word] || kept[word] {
			delete(withdrawn, word)
		}
	}
	return present, withdrawn
}

// Size matches the names of fields that say how many pods there are to be.
var Size = regexp.MustCompile(`(?i)^(\w*replicas|size|members|nodes|instances|\w*(node|member|replica|instance)count)$`)

// AsksForPods reports whether the spec of a resource seems to.
func AsksForPods(content map[string]any) (asks bool) {
	Leaves(content["spec"], nil, func(path []string, value any) {
		n, _ := value.(int64)
		asks = asks || n > 0 && len(path) > 0 && Size.MatchString(path[len(path)-1])
	})
	return asks
}
