package plan

import (
	"slices"
	"strings"
)

// A Verb is the form of one kind of step. What it does is up to the runner and the target.
type Verb struct {
	Name   string
	Params []*Param
	Class  Class

	only  start
	since int // the format that brought it, if not the first
}

// A Class is a sort of verb.
type Class int

// The classes. A step of the first three asks the operator for something, which takes time.
const (
	Request Class = iota + 1 // makes an OpsRequest
	Edit                     // edits a Cluster
	Action                   // changes the resource, or is the user's own
	Other
	Fault
)

// start is what a plan starts from. The zero start is either.
type start int

const (
	cluster start = iota + 1
	resource
)

// Everything is the component that means the whole cluster.
const Everything = "*"

// AnyPod is the one component of a resource that is not a Cluster.
const AnyPod = "pod"

// MissingNode is the value of a label that no node has.
const MissingNode = "no-such-node"

// Verbs is the whole language.
var Verbs = []*Verb{
	request("scale-out", Component, Count),
	request("scale-in", Component, Count),
	request("scale-to", Component, Count),
	request("offline", Instance),
	request("online", Instance),
	request("rebuild", Instance),
	request("rebuild-in-place", Instance),
	request("resize", Component, CPU, Memory),
	request("switchover", Instance),
	request("expand", Component, Count),
	request("upgrade"),
	request("reconfigure", Component, Setting),
	request("expose", Component),
	request("unexpose", Component),
	request("restart", Component),
	request("stop", Component),
	request("start", Component),
	request("request", requestSpec),
	{Name: "cancel", Class: Other, only: cluster},
	{Name: "edit", Params: []*Param{Component, Edits}, Class: Edit, only: cluster},
	{Name: "revert", Class: Edit, only: cluster},
	{Name: "write", Class: Other},
	{Name: "idle", Params: []*Param{Wait}, Class: Other},
	{Name: "delete", Params: []*Param{policy}, Class: Other, only: cluster},

	{Name: "set", Params: []*Param{fieldPath, jsonValue}, Class: Action},
	{Name: "try", Params: []*Param{fieldPath, jsonValue}, Class: Action, only: resource, since: 2},
	{Name: "do", Params: []*Param{actionName}, Class: Action},
	{Name: "create", Class: Action, only: resource, since: 2},
	{Name: "recreate", Class: Action, only: resource},
	{Name: "delete-resource", Class: Action, only: resource},

	fault("stop-node", Instance, Lasting),
	fault("reboot-node", Instance),
	fault("lose-node", Instance, Lasting),
	fault("partition-node", Instance, Lasting),
	fault("cordon", Instance, Lasting),
	fault("drain", Instance, Lasting),
	fault("upgrade-nodes"),

	fault("stick-volume", Instance, Lasting),
	fault("fail-mount", Instance, Lasting),
	fault("empty-disk", Instance),
	fault("lose-disk", Instance),
	fault("refuse-expansion", Instance, Lasting),

	fault("kill", Instance),
	fault("crash", Instance),
	fault("oom", Instance),
	fault("fail-pod", Instance),
	fault("unschedulable", Instance, Lasting),
	fault("bad-image", Instance, Lasting),
	fault("hang-hooks", Instance, Lasting),
	fault("fail-hooks", Instance, Lasting),
	fault("skip-hooks", Instance, Lasting),

	fault("hang", Instance, Lasting),
	fault("drop-dns", Instance, Lasting),
	fault("isolate", Instance, Lasting),
	fault("lag", Instance, Lasting),

	fault("crash-operator", NthWrite),
	fault("lose-reply", NthWrite),
	fault("conflict", NthWrite),
	fault("stop-operator", Lasting),
	fault("freeze-cache", Kind, Lasting),
	fault("rewind-cache", Duration),
	{Name: "stale-view", Params: []*Param{NthWrite}, Class: Fault, since: 2},
	{Name: "delete-child", Params: []*Param{Child}, Class: Fault, only: resource, since: 2},
}

func request(name string, params ...*Param) *Verb {
	return &Verb{Name: name, Params: params, Class: Request, only: cluster}
}

func fault(name string, params ...*Param) *Verb {
	return &Verb{Name: name, Params: params, Class: Fault}
}

// VerbNamed returns nil if there is none.
func VerbNamed(name string) *Verb {
	if i := slices.IndexFunc(Verbs, func(v *Verb) bool { return v.Name == name }); i >= 0 {
		return Verbs[i]
	}
	return nil
}

// Changes reports whether the step asks the operator for something.
func (v *Verb) Changes() bool { return v.Class <= Action }

// Takes reports whether the verb has an argument.
func (v *Verb) Takes(p *Param) bool { return slices.Contains(v.Params, p) }

// Suits reports whether a plan can have the verb.
func (v *Verb) Suits(p Plan) bool { return v.only == 0 || (v.only == cluster) == (p.Cluster != nil) }

func (v *Verb) usage() string {
	words := []string{v.Name}
	for _, p := range v.Params {
		words = append(words, p.usage)
	}
	if v.Class == Request {
		words = append(words, "[force]", "[timeout=DURATION]", "[deadline=DURATION]")
	}
	if v.Changes() {
		words = append(words, "[next=DURATION]")
	}
	return strings.Join(words, " ")
}
