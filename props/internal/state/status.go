package state

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Status is a resource's, read by the conventions that most operators follow.
type Status struct {
	// Observed is its observedGeneration, if HasObserved.
	Observed    int64
	HasObserved bool
	// Signals are the fields that say whether it is ready.
	Signals []Signal
	// Unsettled says that a condition admits to work under way, or to a weakness.
	Unsettled bool
	// Summary is its phase and conditions in a line.
	Summary string
	// Refusal is the text by which it turns the spec down, if it does.
	Refusal string
}

// A Signal is a condition or a phase that says whether a resource is ready.
type Signal struct {
	// Name is a condition's type or a field's name, and Text is as in "Ready=True".
	Name, Text string
	Ready      bool
	// Observed is a condition's own observedGeneration, or zero.
	Observed int64
}

// Ready reports whether it has signals, and all say so.
func (st Status) Ready() bool {
	return len(st.Signals) > 0 && !slices.ContainsFunc(st.Signals, func(s Signal) bool { return !s.Ready })
}

// Silent reports whether it has no phase or condition at all.
func (st Status) Silent() bool { return st.Summary == silence && st.Signals == nil }

const silence = "no phase or conditions"

var (
	readyType     = regexp.MustCompile(`^(Cluster)?(Ready|Available)$`)
	unsettledType = regexp.MustCompile(`Degraded|Progress|Stalled|(?i:reconcil|updat|upgrad|scal|roll|pend|start|stopp|paus|resum|resiz|migrat|recover|creat|delet|terminat)ing`)
	readyPhase    = regexp.MustCompile(`(?i)^(ready|running|available|healthy)$`)
	unreadyPhase  = regexp.MustCompile(`(?i)^(pending|creating|initializing|starting|provisioning|progressing|reconciling|updating|upgrading|scaling\w*|` +
		`degraded|not.?ready|unavailable|unhealthy|failed|error)$`)
	refusing = regexp.MustCompile(`(?i)invalid|unsupported|not ?supported|refus|reject|forbid|not ?allowed|not ?permitted|denied|cannot|can't|immutable|ignor|shrink`)
	// noRefusal is what the network and the API server say when they merely fail.
	noRefusal = strings.NewReplacer("connection refused", "", "cannot be fulfilled", "")
	pausing   = regexp.MustCompile(`(?i)(^|[./-])(pause|suspend|unmanaged|hibernat|stop(ped)?$|maintenance(mode)?$|(skip|disable|ignore).?reconcil|reconcil\w*.?(pause|disable|skip))`)
	// conditional tells a policy, such as pauseOnFailure, from a pause.
	conditional = regexp.MustCompile(`[a-z](On|If|When|After|Before)[A-Z]`)
)

func isRefusal(text string) bool { return refusing.MatchString(noRefusal.Replace(text)) }

// ReadStatus takes the resource as JSON has it.
func ReadStatus(content map[string]any) (st Status) {
	status, _ := content["status"].(map[string]any)
	st.Observed, st.HasObserved = generationIn(status)
	var said []string
	for _, field := range [...]string{"phase", "state", "status", "reason", "message", "error"} {
		if text, _ := status[field].(string); text != "" {
			said = append(said, text)
		}
	}
	texts := slices.Clone(said)
	conditions, _ := status["conditions"].([]any)
	for _, item := range conditions {
		c, _ := item.(map[string]any)
		typ, holds := fmt.Sprint(c["type"]), c["status"] == "True"
		said = append(said, fmt.Sprintf("%s=%v", typ, c["status"]))
		if readyType.MatchString(typ) {
			observed, _ := generationIn(c)
			st.Signals = append(st.Signals, Signal{typ, said[len(said)-1], holds, observed})
		}
		st.Unsettled = st.Unsettled || holds && unsettledType.MatchString(typ)
		if !holds && isRefusal(typ) { // it denies a refusal
			continue
		}
		texts = append(texts, fmt.Sprint(typ, " ", cmp.Or(c["reason"], ""), " ", cmp.Or(c["message"], "")))
	}
	if st.Signals == nil {
		st.Signals = phaseIn(status)
	}
	if i := slices.IndexFunc(texts, isRefusal); i >= 0 {
		st.Refusal = strings.TrimSpace(texts[i])
	}
	st.Summary = cmp.Or(strings.Join(said, ", "), silence)
	return st
}

// generationIn also reads a string, as some operators write.
func generationIn(fields map[string]any) (int64, bool) {
	n, err := strconv.ParseInt(fmt.Sprint(fields["observedGeneration"]), 10, 64)
	return n, err == nil
}

func phaseIn(status map[string]any) []Signal {
	if ready, ok := status["ready"].(bool); ok {
		return []Signal{{Name: "ready", Text: "ready: " + strconv.FormatBool(ready), Ready: ready}}
	}
	for _, field := range [...]string{"phase", "state", "status"} {
		if text, _ := status[field].(string); readyPhase.MatchString(text) || unreadyPhase.MatchString(text) {
			return []Signal{{Name: field, Text: text, Ready: readyPhase.MatchString(text)}}
		}
	}
	return nil
}

// Status reads the resource's.
func (s *State) Status() Status { return ReadStatus(s.Content()) }

// Refusal returns the words by which the operator turns the spec down, in its status or in a Warning since then, or "".
func (s *State) Refusal(since time.Duration) string {
	if warning := s.Warnings[s.Resource.GetUID()]; warning != nil && s.warnedAt >= since && isRefusal(warning.Reason+" "+warning.Message) && !s.warningWithdrawn() {
		return cmp.Or(warning.Message, warning.Reason)
	}
	return s.Status().Refusal
}

// warningWithdrawn reports whether the user has since gone back to a spec from before the one that was warned of.
func (s *State) warningWithdrawn() bool {
	return len(s.Earlier) > s.warnedAfter && slices.ContainsFunc(s.Earlier[:s.warnedAfter], func(was client.Object) bool {
		return reflect.DeepEqual(Content(was)["spec"], s.Content()["spec"])
	})
}

// Paused reports whether the user has told the operator to leave the resource alone, or to put it to sleep.
func (s *State) Paused() bool {
	spec, _ := s.Content()["spec"].(map[string]any)
	for name, value := range spec {
		text, _ := value.(string)
		if value == true && pausing.MatchString(name) && !conditional.MatchString(name) || len(text) <= len("Suspended!") && pausing.MatchString(text) {
			return true
		}
	}
	for _, marks := range [...]map[string]string{s.Labels, s.Annotations} {
		for name, value := range marks {
			if pausing.MatchString(name) && value != "false" {
				return true
			}
		}
	}
	return false
}

// Leaves calls f with the path and the value of each scalar in a JSON value, in order. It must not keep the path.
func Leaves(node any, path []string, f func(path []string, value any)) {
	switch node := node.(type) {
	case nil:
		return
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			Leaves(node[key], append(path, key), f)
		}
	case []any:
		for i, item := range node {
			Leaves(item, append(path, strconv.Itoa(i)), f)
		}
	default:
		f(path, node)
	}
}
