package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/props/internal/state"
)

// Deleted asks that a deletion have ended, and left nothing.
func Deleted(s *state.State, sheet *Sheet) {
	if !s.Shape.Terminating() {
		return
	}
	sheet.Run(Deletion)
	if !s.Gone {
		sheet.Break(Deletion, s.Ref, "the deletion of %s never ends: it still has the finalizers %v", s.Ref.Name, s.Resource.GetFinalizers())
		return
	}
	sheet.Run(Leak)
	for _, child := range s.Sorted() {
		if s.Owner(child) != nil {
			continue // it is its owner that is left
		}
		if why := Kept(s, child); why != "" {
			sheet.Note("%s is left after a deletion: %s", Noun(child.Ref), why)
		} else {
			sheet.Break(Leak, child.Ref, "%s outlives %s", Noun(child.Ref), s.Ref.Name).Key = child.Ref.Kind
		}
	}
}

var (
	keepingField = regexp.MustCompile(`(?i)^(retain|keep|preserve)`)
	keepingValue = regexp.MustCompile(`(?i)^(retain|keep|halt|orphan|preserve|DoNotDelete)`)
)

// Kept returns why a child that is no longer wanted may stay, or "".
func Kept(s *state.State, child *state.Child) string {
	_, _, isWorkload := state.Replicas(child.Object)
	switch kind := child.Ref.Kind; {
	case child.GetDeletionTimestamp() != nil, kind == state.KindPod, isWorkload:
		return ""
	case kind == state.KindClaim && !child.ByOperator:
		return "a StatefulSet keeps its claims by default"
	case (kind == state.KindClaim || kind == "Secret") && asksToKeep(s):
		return "the spec asks to keep the data"
	case len(child.GetOwnerReferences()) == 0 && !isAbout(child, s.Ref.Name):
		return "nothing ties it to this resource, so it may be shared"
	}
	return ""
}

func asksToKeep(s *state.State) (keeps bool) {
	state.Leaves(s.Content()["spec"], nil, func(path []string, value any) {
		text, _ := value.(string)
		keeps = keeps || keepingValue.MatchString(text) || value == true && keepingField.MatchString(path[len(path)-1]) && !strings.Contains(strings.ToLower(path[len(path)-1]), "alive")
	})
	return keeps
}

// isAbout reports whether a name stands as a word in an object's own, or in one of its labels or annotations.
func isAbout(child *state.Child, name string) bool {
	word := regexp.MustCompile(`(^|[^a-z0-9])` + regexp.QuoteMeta(name) + `($|[^a-z0-9])`)
	texts := []string{child.GetName()}
	for _, marks := range [...]map[string]string{child.GetLabels(), child.GetAnnotations()} {
		for _, value := range marks {
			texts = append(texts, value)
		}
	}
	return slices.ContainsFunc(texts, word.MatchString)
}
