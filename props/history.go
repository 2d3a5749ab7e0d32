package props

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// A history is what it takes to explain a run. Keeping it changes nothing in the world.
type history struct {
	log []*event
	// scenes has the end of each second in which something changed.
	scenes  []view
	answers []model.Answer
	// stale says that something changed at changedAt, after the last scene.
	stale     bool
	changedAt time.Duration

	// during is the entry being judged, and calling the operator's call that made it, if one did.
	during  sim.Entry
	calling *event
	// deleted has the operator's call behind each claim that has been deleted and still has its disk.
	deleted map[string]*event
}

// An event is a line of the timeline, or any write, statement or command of the operator's.
type event struct {
	at        time.Duration
	who, what string

	// These are a call's.
	object  string // "Kind/name", of a write
	sent    bool   // it is a statement, a command or a request to a pod
	status  bool   // it changed the status of the Cluster
	callers []runtime.Frame
}

const byOperator = "operator"

// remember sees each entry before the judge does, who thus still has the last second's scene.
func (j *judge) remember(e sim.Entry) {
	h := j.history
	if e.At.Truncate(time.Second) > h.changedAt {
		j.keepScene()
	}
	obj := cmp.Or(e.New, e.Old)
	switch obj.(type) {
	case *corev1.Pod, *model.OpsRequest, *corev1.Event:
		h.change(e.At)
	default:
		if obj != nil && obj.GetUID() == j.subject.GetUID() {
			h.change(e.At)
		}
	}

	h.during = e
	switch call := j.callOf(e); {
	case call != nil:
		h.log, h.calling = append(h.log, call), call
	case e.Verb == sim.VerbError:
		h.log, h.calling = append(h.log, &event{at: e.At, who: byOperator, what: "error on " + e.Subject + ": " + e.Detail}), nil
	case e.Verb != sim.VerbDatabase || !e.ByOperator(): // a statement's effects follow it at once
		h.calling = nil
	}
	if claim, ok := strings.CutPrefix(e.Subject, "PersistentVolumeClaim/"); ok && e.Verb == sim.VerbDelete {
		if h.deleted == nil {
			h.deleted = map[string]*event{}
		}
		h.deleted[claim] = h.calling
	}
}

// leave ends the judging of an entry.
func (h *history) leave() {
	if h.during.Verb == sim.VerbDestroy {
		delete(h.deleted, strings.TrimPrefix(h.during.Subject, "Disk/"))
	}
	h.during = sim.Entry{}
}

func (h *history) change(at time.Duration) { h.stale, h.changedAt = true, at }

func (j *judge) rememberAnswers() {
	if h := j.history; h != nil {
		h.answers = j.answers()
		h.change(j.world.Elapsed())
	}
}

func (j *judge) keepScene() {
	if h := j.history; h != nil && h.stale {
		scene := j.scene(h.changedAt)
		scene.answers = h.answers
		h.scenes, h.stale = append(h.scenes, scene), false
	}
}

// callOf returns the operator's call that an entry stands for, or nil.
func (j *judge) callOf(e sim.Entry) *event {
	kind, _, _ := strings.Cut(e.Subject, "/")
	if !e.ByOperator() || kind == "Event" || kind == "Lease" {
		return nil
	}
	call := &event{at: e.At, who: byOperator, what: e.Verb + " " + e.Subject, object: e.Subject, callers: e.Callers}
	switch {
	case e.Verb == sim.VerbSQL, e.Verb == sim.VerbExec, e.Verb == sim.VerbHTTP && !strings.HasPrefix(e.Detail, "GET "):
		call.what, call.object, call.sent = fmt.Sprintf("%s on %s: %s", e.Verb, e.Subject, e.Detail), "", true
	case !slices.Contains([]string{sim.VerbCreate, sim.VerbUpdate, sim.VerbDelete, sim.VerbRemove}, e.Verb):
		return nil
	case e.Verb == sim.VerbUpdate:
		if change := j.changeIn(e); change != "" {
			_, isCluster := e.New.(*model.Cluster)
			call.what, call.status = call.what+": "+change, isCluster
		}
	}
	return call
}

// changeIn says what an update made a status or a role label say, or "" if it changed neither.
func (j *judge) changeIn(e sim.Entry) string {
	switch now := e.New.(type) {
	case *model.OpsRequest:
		if was := e.Old.(*model.OpsRequest); !equality.Semantic.DeepEqual(was.Status, now.Status) {
			return "status " + requestStatus(now)
		}
	case *model.Cluster:
		if was := e.Old.(*model.Cluster); !equality.Semantic.DeepEqual(was.Status, now.Status) {
			return "status " + view{subject: now}.status()
		}
	case *corev1.Pod:
		if role := now.Labels[model.LabelRole]; role != e.Old.GetLabels()[model.LabelRole] {
			return "label " + model.LabelRole + "=" + cmp.Or(role, "<none>")
		}
	default:
		if now.GetUID() == j.subject.GetUID() && summarize(now) != summarize(e.Old) {
			return "status " + summarize(now)
		}
	}
	return ""
}
