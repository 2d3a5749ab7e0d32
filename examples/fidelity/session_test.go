package fidelity

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A session makes calls through one face, in a namespace of its own, and remembers the answers as a client would.
type session struct {
	ctx       context.Context
	send      face
	namespace string
	objects   map[string]*history
	token     string // continues the last list
}

// A history is what a session has seen under one name.
type history struct {
	versions               []client.Object
	shown                  values
	uids, resourceVersions []string // in the order of their first appearance
}

// play returns the answer to each call, or nil if the face cannot make one of them.
func play(ctx context.Context, send face, namespace string, calls []string) (answers []answer, err error) {
	s := &session{ctx: ctx, send: send, namespace: namespace, objects: map[string]*history{}}
	if _, err := send(ctx, s.fill(parse("create Namespace $ns", namespace))); err != nil {
		return nil, err
	}
	for _, line := range calls {
		a, err := s.ask(parse(line, namespace))
		if errors.Is(err, errCannot) {
			return nil, nil
		}
		if err != nil {
			a = s.refusal(err)
		}
		a.Call = line
		answers = append(answers, a)
	}
	return answers, nil
}

func (s *session) history(c call, name string) *history {
	id := c.kind + "/" + c.gvk().Kind + "/" + c.key.Namespace + "/" + name
	if s.objects[id] == nil {
		s.objects[id] = new(history)
	}
	return s.objects[id]
}

// recall returns a version that the session has seen, or else the plain object.
func (s *session) recall(c call, which string) client.Object {
	seen := s.history(c, c.key.Name).versions
	if len(seen) == 0 || which == "plain" {
		return c.object(c.gvk(), c.plain())
	}
	return seen[map[string]int{"first": 0, "previous": max(0, len(seen)-2), "last": len(seen) - 1}[which]]
}

func (s *session) fill(c call) request {
	r := request{call: c, data: c.body, manager: cmp.Or(c.options["by"], "writer")}
	switch from := c.options["from"]; {
	case from == "nothing":
		r.data = c.amend(c.bare(c.gvk()))
	case c.verb == "create", c.verb == "apply":
		r.data = c.amend(c.plain())
	case c.verb == "update":
		r.data = c.amend(must(json.Marshal(s.recall(c, cmp.Or(from, "last")))))
	}
	r.list = metav1.ListOptions{LabelSelector: c.options["labels"], FieldSelector: c.options["fields"]}
	if c.has("limit") {
		r.list.Limit = *c.number("limit")
	}
	if c.has("continue") {
		r.list.Continue = s.token
	}
	r.delete = metav1.DeleteOptions{DryRun: c.dryRun(), GracePeriodSeconds: c.number("grace")}
	if c.has("policy") {
		r.delete.PropagationPolicy = new(metav1.DeletionPropagation(c.options["policy"]))
	}
	switch {
	case c.has("uid"):
		r.delete.Preconditions = &metav1.Preconditions{UID: new(cmp.Or(s.recall(c, c.options["uid"]).GetUID(), types.UID("other")))}
	case c.has("version"):
		r.delete.Preconditions = &metav1.Preconditions{ResourceVersion: new(cmp.Or(s.recall(c, c.options["version"]).GetResourceVersion(), "1"))}
	}
	return r
}

func (s *session) ask(c call) (answer, error) {
	result, err := s.send(s.ctx, s.fill(c))
	switch {
	case err != nil:
		return answer{}, err
	case c.verb == "deleteall":
		return answer{Status: "ok"}, nil
	case c.verb == "list":
		return s.listed(c, result), nil
	case result == nil: // see what became of it
		c.verb = "get"
		delete(c.options, "dry")
		a, err := s.ask(c)
		if apierrors.IsNotFound(err) {
			return answer{Status: "gone"}, nil
		}
		return a, err
	}
	obj := result.(client.Object)
	h := s.history(c, obj.GetName())
	now, before := s.values(h, obj), h.shown
	if now["metadata.name"] == strings.ReplaceAll(c.key.Name, s.namespace, "$ns") {
		delete(now, "metadata.name")
	}
	if n := len(h.versions); !c.has("dry") {
		if h.shown = now; n == 0 || h.versions[n-1].GetResourceVersion() != obj.GetResourceVersion() {
			h.versions = append(h.versions, obj)
		}
	}
	switch {
	case c.has("whole"):
		before = nil
	case before == nil && c.options["sub"] != "scale":
		before = s.plain(c.kind)
	}
	return answer{Status: "ok", Values: now.since(before)}, nil
}

// plain returns what the server makes of a plain object. The rows named default- show that in whole.
func (s *session) plain(kind string) values {
	obj := must(s.send(s.ctx, s.fill(parse("create "+kind+" plain dry", s.namespace))))
	v := s.values(new(history), obj.(client.Object))
	delete(v, "metadata.name")
	return v
}

func (s *session) listed(c call, result runtime.Object) answer {
	list := must(meta.ListAccessor(result))
	s.token = list.GetContinue()
	v, names := values{}, []string{}
	for _, item := range must(meta.ExtractList(result)) {
		obj := item.(client.Object)
		if names = append(names, obj.GetName()); c.has("whole") {
			for path, value := range s.values(s.history(c, obj.GetName()), obj) {
				v[obj.GetName()+": "+path] = value
			}
		}
	}
	v["items"] = s.neutral(fmt.Sprint(names), nil)
	if s.token != "" {
		v["continue"] = "<token>"
	}
	if n := list.GetRemainingItemCount(); n != nil {
		v["remainingItemCount"] = fmt.Sprint(*n)
	}
	return answer{Status: "ok", Values: v}
}
