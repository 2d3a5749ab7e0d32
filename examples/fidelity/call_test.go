package fidelity

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// A call is one line of a row: VERB KIND [NAME] [OPTION[=VALUE]]... [BODY].
//
//	create Pod a {BODY}                    the kind's plain object, amended by BODY; the name - is none
//	update Pod a {BODY}                    the version last seen, amended; or from=first, from=previous or from=plain
//	merge|strategic|json Pod a PATCH       the three patches
//	apply Pod a by=one force {BODY}        the plain object amended, or with from=nothing BODY alone
//	get Pod a
//	delete|evict Pod a                     policy=, grace=, and the preconditions uid= and version=, each first or last
//	list|deleteall Pod                     labels=, fields=, limit=, continue
//
// Any call takes dry, sub=status or sub=scale, and in=NAMESPACE. BODY is YAML, and $ns is the row's namespace.
// The answer shows what has changed since the object was last seen, or else how it differs from a plain one. With whole it shows all.
type call struct {
	verb, kind string
	key        client.ObjectKey
	options    map[string]string
	body       []byte // JSON
}

var knownOptions = strings.Fields("from by force policy grace uid version labels fields limit continue dry sub in whole")

var patchTypes = map[string]types.PatchType{
	"merge": types.MergePatchType, "strategic": types.StrategicMergePatchType, "json": types.JSONPatchType, "apply": types.ApplyPatchType,
}

func parse(line, namespace string) call {
	head, body := strings.ReplaceAll(line, "$ns", namespace), "{}"
	if i := strings.IndexAny(head, "{["); i >= 0 {
		head, body = head[:i], head[i:]
	}
	words := strings.Fields(head)
	c := call{verb: words[0], kind: words[1], options: map[string]string{}, body: must(yaml.YAMLToJSON([]byte(body)))}
	if words = words[2:]; c.verb != "list" && c.verb != "deleteall" {
		c.key.Name, words = strings.TrimPrefix(words[0], "-"), words[1:]
	}
	for _, word := range words {
		option, value, _ := strings.Cut(word, "=")
		if c.options[option] = value; !slices.Contains(knownOptions, option) {
			panic("unknown option in " + line)
		}
	}
	if c.kind != "Namespace" {
		c.key.Namespace = cmp.Or(c.options["in"], namespace)
	}
	return c
}

func (c call) has(option string) bool {
	_, ok := c.options[option]
	return ok
}

func (c call) number(option string) *int64 {
	if !c.has(option) {
		return nil
	}
	return new(must(strconv.ParseInt(c.options[option], 10, 64)))
}

func (c call) dryRun() []string {
	if c.has("dry") {
		return []string{metav1.DryRunAll}
	}
	return nil
}

// gvk is the kind of the call's body and answer.
func (c call) gvk() schema.GroupVersionKind {
	if c.options["sub"] == "scale" {
		return schema.GroupVersionKind{Group: "autoscaling", Version: "v1", Kind: "Scale"}
	}
	return gvkOf(c.kind)
}

// object decodes JSON into the Go type of a kind, unless the call is about a custom one.
func (c call) object(gvk schema.GroupVersionKind, data []byte) client.Object {
	var obj client.Object = new(unstructured.Unstructured)
	if kinds[c.kind].typed != nil {
		obj = must(scheme.Scheme.New(gvk)).(client.Object)
	}
	check(json.Unmarshal(data, obj))
	return obj
}

// bare is an object with only its kind and name.
func (c call) bare(gvk schema.GroupVersionKind) []byte {
	u := new(unstructured.Unstructured)
	u.SetGroupVersionKind(gvk)
	u.SetNamespace(c.key.Namespace)
	u.SetName(c.key.Name)
	return must(u.MarshalJSON())
}

func (c call) plain() []byte {
	if c.options["sub"] == "scale" {
		return c.bare(c.gvk())
	}
	return must(jsonpatch.MergePatch(c.bare(c.gvk()), must(yaml.YAMLToJSON([]byte(kinds[c.kind].plain)))))
}

// amend merges the body into base, and for a built-in kind merges lists by their keys.
func (c call) amend(base []byte) []byte {
	if kinds[c.kind].typed == nil {
		return must(jsonpatch.MergePatch(base, c.body))
	}
	return must(strategicpatch.StrategicMergePatch(base, c.body, must(scheme.Scheme.New(c.gvk()))))
}

// must and check are for errors that only a mistake in a test can cause.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(fmt.Errorf("a mistake in the test: %w", err))
	}
}
