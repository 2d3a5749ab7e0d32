package schema

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"
	"pgregory.net/rapid"

	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// opaque are Kubernetes' own types, which operators pass on whole, and in which a guess is rarely valid.
var opaque = regexp.MustCompile(`(?i)(probe|securitycontext|lifecycle|selector|valuefrom|ref|datasource|status)$`)

// wellKnown fills in a field that means the same in every operator, and reports whether it is one.
func wellKnown(f *field, s *node, value any) bool {
	text, _ := value.(string)
	switch name := strings.ToLower(f.path[len(f.path)-1]); {
	case name == "nodeselector" && s.Type == "object":
		f.values, f.bad = []any{object{corev1.LabelOSStable: "linux"}}, []any{object{"example": plan.MissingNode}}
	case name == "affinity" && s.Properties["nodeAffinity"].Type != "":
		f.values, f.bad = []any{affinity(corev1.LabelOSStable, "linux")}, []any{affinity("example", plan.MissingNode)}
	case name == "tolerations" && s.Type == "array":
		f.values = []any{[]any{object{"key": "example", "operator": "Exists"}}}
	case (name == "env" || name == "extraenv") && s.Type == "array":
		list, _ := value.([]any)
		f.values = []any{append(slices.Clip(list), object{"name": "EXAMPLE", "value": "one"})}
	case name == "resources" && s.Properties["requests"].Type != "" && !asksForStorage(f.path, value):
		f.values = []any{resources("500m", "1Gi"), resources("2", "4Gi")}
	case strings.HasSuffix(name, "image") && s.Type == "string" && text != "" && len(s.Enum) == 0:
		repository, tag := splitImage(text)
		f.values, f.bad = []any{repository + ":" + bumped(tag)}, []any{repository + ":" + sim.MissingImage}
	case (name == "tag" || strings.HasSuffix(name, "version")) && text != "" && len(s.Enum) == 0:
		f.values, f.bad = []any{bumped(text)}, []any{sim.MissingImage}
	default:
		return s.Type == "object" && opaque.MatchString(name)
	}
	return true
}

type object = map[string]any

func affinity(label, value string) any {
	terms := []any{object{"matchExpressions": []any{object{"key": label, "operator": "In", "values": []any{value}}}}}
	return object{"nodeAffinity": object{"requiredDuringSchedulingIgnoredDuringExecution": object{"nodeSelectorTerms": terms}}}
}

func resources(cpu, memory string) any {
	return object{"requests": object{"cpu": cpu, "memory": memory}, "limits": object{"cpu": cpu, "memory": memory}}
}

var storagePath = regexp.MustCompile(`(?i)volume|claim|storage|persist|pvc`)

func asksForStorage(path []string, value any) bool {
	return plan.Field(value, []string{"requests", "storage"}) != nil || slices.ContainsFunc(path, storagePath.MatchString)
}

func splitImage(image string) (repository, tag string) {
	image, _, _ = strings.Cut(image, "@")
	if i := strings.LastIndexByte(image, ':'); i > strings.LastIndexByte(image, '/') {
		return image[:i], image[i+1:]
	}
	return image, ""
}

var versionEnd = regexp.MustCompile(`^(\D*(?:\d+\.)*)(\d{1,9})(.*)$`)

// bumped returns the next patch release.
func bumped(version string) string {
	match := versionEnd.FindStringSubmatch(version)
	if match == nil {
		return "2"
	}
	n, _ := strconv.Atoi(match[2]) // the pattern has checked it
	return match[1] + strconv.Itoa(n+1) + match[3]
}

// scalars returns values for a field other than the sample's.
func scalars(path []string, s *node, value any) (values []any) {
	if value == nil && s.Default != nil {
		value, _ = plan.ParseValue(string(s.Default.Raw)) // the API has accepted it
	}
	for _, option := range s.Enum {
		parsed, _ := plan.ParseValue(string(option.Raw))
		values = append(values, parsed)
	}
	n, isNumber := value.(int64)
	switch name := path[len(path)-1]; {
	case values != nil:
		return values
	case s.Type == "boolean":
		return []any{true, false}
	case s.Type == "integer", s.Type == "number", isNumber && s.Pattern == "":
		return integers(name, s, n)
	case s.Type == "string", s.XIntOrString:
		return texts(name, s, value)
	}
	return nil
}

func integers(name string, s *node, sample int64) (values []any) {
	least, most := int64(ptr.Deref(s.Minimum, 0)), int64(min(ptr.Deref(s.Maximum, math.MaxInt32), math.MaxInt32))
	options := []int64{max(sample, least) + 1, 2 * sample, least}
	switch {
	case state.Size.MatchString(name):
		options = []int64{sample + 2, sample - 1, 1, 3, 0}
	case strings.HasSuffix(strings.ToLower(name), "port"):
		options = []int64{max(sample, least, 1024) + 1}
	}
	for _, n := range options {
		if least <= n && n <= most {
			values = append(values, n)
		}
	}
	return values
}

var (
	quantity      = regexp.MustCompile(`^\d{1,9}(m|[KMGT]i?)$`)
	quantityField = regexp.MustCompile(`(?i)(size|storage|memory|capacity)$`)
)

func texts(name string, s *node, value any) []any {
	sample, _ := value.(string)
	switch {
	case quantity.MatchString(sample):
		doubled := resource.MustParse(sample)
		doubled.Add(doubled)
		return []any{doubled.String()}
	case sample == "" && quantityField.MatchString(name):
		return []any{"20Gi"}
	case s.XIntOrString:
		return []any{int64(1)}
	case s.Format != "", name == "name" && sample != "": // which would make it another item
		return nil
	case s.Pattern != "":
		return matching(s.Pattern)
	case sample != "" && versionEnd.MatchString(sample):
		return []any{bumped(sample)}
	}
	return []any{strings.TrimPrefix(fmt.Sprint(sample, "-example"), "-")}
}

var readable = regexp.MustCompile(`^[[:graph:]]{1,24}$`)

func matching(pattern string) []any {
	if _, err := regexp.Compile(pattern); err != nil {
		return nil
	}
	strings := rapid.StringMatching(pattern)
	for seed := range 20 {
		if text := strings.Example(seed); readable.MatchString(text) {
			return []any{text}
		}
	}
	return nil
}
