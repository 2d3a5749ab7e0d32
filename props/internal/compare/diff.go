package compare

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	gocmp "github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/state"
)

// A difference is between a run and its reference. Either may lack the object, or the field.
type difference struct {
	got, want *object
	path      string // empty if it is the object that one lacks
}

func (d difference) ref() state.Ref { return cmp.Or(d.got, d.want).ref }

// mask names a difference as the reference would, so that it is the same against any run.
func (d difference) mask() string {
	if d.path == "" {
		return "the number of " + d.ref().Kind + "s named " + state.Stem(d.ref().Name) + "-*"
	}
	ref := d.want.ref
	ref.Name = generatedFrom(ref.Name)
	return d.path + " of " + check.Noun(ref)
}

var particular = regexp.MustCompile(`\[[^]]*\]|(labels|annotations|data|nodeSelector|requests|limits)\..*`)

// key is what differences with one cause have in common.
func (d difference) key() string {
	return strings.TrimSpace(d.ref().Kind + " " + particular.ReplaceAllString(d.path, "$1"))
}

// describe is given the reference's name.
func (d difference) describe(reference string) string {
	switch {
	case d.got == nil:
		return fmt.Sprintf("%s is missing, which %s has", check.Noun(d.ref()), reference)
	case d.want == nil:
		return fmt.Sprintf("%s is left over, which %s lacks", check.Noun(d.ref()), reference)
	}
	return fmt.Sprintf("%s has %s: %s, where %s has %s", check.Noun(d.ref()), d.path, d.show(d.got), reference, d.show(d.want))
}

func (d difference) show(o *object) string {
	value, has := o.fields[d.path]
	switch text, isText := value.(string); {
	case !has:
		return "none"
	case o.ref.Kind == "Secret" && strings.HasPrefix(d.path, "data."):
		return fmt.Sprintf("a secret of %d characters", len(text))
	case isText:
		return fmt.Sprintf("%.80q", text)
	}
	return fmt.Sprint(value)
}

// A comparison is of a run with a reference.
type comparison struct {
	got, want dump
	// These are the words of the run's spec, and those that it once had.
	present, withdrawn state.Words
}

// differences leaves out what two correct runs may differ in. Missing and extra objects come first.
func (c comparison) differences() []difference {
	var whole, fields []difference
	for _, pair := range pairs(c.got.objects, c.want.objects) {
		switch {
		case pair.got == nil && pair.want.unused:
			continue
		case pair.got == nil || pair.want == nil:
			whole = append(whole, pair)
		case !maps.Equal(pair.got.fields, pair.want.fields):
			var found paths
			gocmp.Equal(pair.got.fields, pair.want.fields, gocmp.Reporter(&found))
			for _, pair.path = range found.differing {
				if !c.tolerates(pair) {
					fields = append(fields, pair)
				}
			}
		}
	}
	// The number of pods follows from a field of their workload.
	isPod := func(d difference) bool { return d.ref().Kind == state.KindPod || d.ref().Kind == state.KindClaim }
	return slices.Concat(slices.DeleteFunc(slices.Clone(whole), isPod), fields, slices.DeleteFunc(whole, func(d difference) bool { return !isPod(d) }))
}

// pairs matches objects by name and then, for names that are generated, by their stems.
func pairs(got, want []object) (all []difference) {
	for i := range got {
		all = append(all, difference{got: &got[i]})
	}
	matched := make([]bool, len(want))
	for _, match := range [...]func(a, b *object) bool{func(a, b *object) bool { return a.ref == b.ref }, namedAlike} {
		for k := range want {
			i := slices.IndexFunc(all, func(d difference) bool { return !matched[k] && d.want == nil && match(d.got, &want[k]) })
			if i >= 0 {
				all[i].want, matched[k] = &want[k], true
			}
		}
	}
	for k := range want {
		if !matched[k] {
			all = append(all, difference{want: &want[k]})
		}
	}
	return all
}

// namedAlike lets one of two random suffixes look like a word, if it is as long as the other.
func namedAlike(a, b *object) bool {
	x, y := a.ref, b.ref
	switch {
	case a.namedByAPI && b.namedByAPI: // which adds five characters
		x.Name, y.Name = x.Name[:len(x.Name)-5], y.Name[:len(y.Name)-5]
	case len(x.Name) == len(y.Name) && (generated.MatchString(x.Name) || generated.MatchString(y.Name)):
		x.Name, y.Name = state.Stem(x.Name), state.Stem(y.Name)
	default:
		x.Name, y.Name = generatedFrom(x.Name), generatedFrom(y.Name)
	}
	return x == y
}

// generated matches a last part that is an ordinal, a hash, or one of Kubernetes' random suffixes.
var generated = regexp.MustCompile(`-(v?\d+|[a-z]*\d[a-z0-9]{3,}|[a-z0-9]{2,}\d[a-z0-9]{2,}|[a-z0-9]{3,}\d[a-z]*|[a-f]{5,}|[bcdfghj-np-tv-z]{5,})$`)

func generatedFrom(name string) string { return generated.ReplaceAllString(name, "-*") }

// paths is a go-cmp reporter for two maps.
type paths struct {
	current   string
	differing []string
}

func (p *paths) PushStep(step gocmp.PathStep) {
	if index, ok := step.(gocmp.MapIndex); ok && index.Key().Kind() == reflect.String {
		p.current = index.Key().String()
	}
}

func (p *paths) Report(result gocmp.Result) {
	if !result.Equal() {
		p.differing = append(p.differing, p.current)
	}
}

func (*paths) PopStep() {}

var (
	// freeform ends where the operator's own names begin.
	freeform = regexp.MustCompile(`(?:\b(labels|annotations)\.|\bdata\.|\benv\[)(.*)`)
	// historical matches the names of things that are meant to remember the past.
	historical = regexp.MustCompile(`(^|[^a-zA-Z])(?i:last)|Last|(?i)histor|initial|bootstrap|previous|original|restart|revision|generation|resource.?version`)
	podSetting = regexp.MustCompile(`\.(env|args|command)\b`)
)

func (c comparison) tolerates(d difference) bool {
	got, hasGot := d.got.fields[d.path]
	want, hasWant := d.want.fields[d.path]
	gotText, _ := got.(string)
	wantText, _ := want.(string)
	var mark, name string
	if match := freeform.FindStringSubmatch(d.path); match != nil {
		mark, name = match[1], match[2]
	}
	stale := hasGot && c.withdrawn.Has(fmt.Sprint(got)) || c.withdrawn.Has(name)
	switch {
	case alike(c.got.plain(got), c.want.plain(want), hasGot, hasWant):
		return true
	case c.got.counters[gotText] && c.want.counters[wantText] && (mark != "" || !stale):
		return true
	case !stale && c.defaulted(d.path, wantText):
		return true
	case d.got.isStatus:
		return !c.misreports(d.path, got, want)
	case historical.MatchString(name) && !c.withdrawn.Has(name) && !c.present.Has(name):
		return true
	case d.got.ref.Kind == state.KindClaim && hasGot && hasWant: // a volume cannot shrink
		return new(resource.MustParse(gotText)).Cmp(resource.MustParse(wantText)) >= 0
	case !hasWant && (mark != "" || d.got.touched): // an operator's own note, or the user's
		return !stale
	case d.got.ref.Kind == state.KindPod && podSetting.MatchString(d.path): // a pod may be told how things stood when it was made
		return !stale && (hasGot || !c.present.Has(fmt.Sprint(want)))
	}
	return false
}

// defaulted reports whether a field is one that the server fills in by the first value of another, and then keeps.
func (c comparison) defaulted(path, want string) bool {
	return strings.HasSuffix(path, ".imagePullPolicy") && !c.present.Has(want)
}

// alike takes plain values. A time may be there or not.
func alike(got, want string, hasGot, hasWant bool) bool {
	return got == want || !hasGot && want == someTime || !hasWant && got == someTime
}

var verdictField = regexp.MustCompile(`^status\.(phase|state|ready|conditions\[(Ready|Available)\]\.status)$`)

// misreports keeps to the parts of a status that are no history: its verdict, and what it repeats of the spec.
func (c comparison) misreports(path string, got, want any) bool {
	name := path[strings.LastIndexByte(path, '.')+1:]
	_, isText := want.(string)
	repeats := (isText || state.Size.MatchString(name)) && !historical.MatchString(path) && !strings.Contains(path, "[") // a list may be a log
	return verdictField.MatchString(path) || repeats && c.present.Has(fmt.Sprint(want)) && c.withdrawn.Has(fmt.Sprint(got))
}
