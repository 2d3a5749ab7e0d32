package fidelity

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim"
)

// A stage is where a scenario plays: a namespace, with nodes named after it.
type stage struct {
	ctx       context.Context
	client    client.WithWatch
	namespace string
	// silence cuts a node off. rest lets the controllers finish a step, or if brief only work for some seconds.
	silence func(node string) (resume func())
	rest    func(brief bool, report func() string)

	reports  []string // one for each step
	refusals string   // in this step
	mu       sync.Mutex
	changes  []change
}

// A change is one write that a watch saw. Resource versions order those of all kinds.
type change struct {
	version uint64
	obj     client.Object
	gone    bool
}

func (s *stage) open() {
	check(s.client.Create(s.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}))
	for _, list := range []client.ObjectList{
		&corev1.PodList{}, &corev1.PersistentVolumeClaimList{}, &corev1.ConfigMapList{}, &corev1.EventList{}, &appsv1.StatefulSetList{},
		&policyv1.PodDisruptionBudgetList{}, &corev1.NodeList{}, &corev1.PersistentVolumeList{}, &storagev1.VolumeAttachmentList{},
	} {
		w := must(s.client.Watch(s.ctx, list, client.InNamespace(s.namespace), &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}))
		context.AfterFunc(s.ctx, w.Stop)
		go func() {
			for event := range w.ResultChan() {
				if obj, ok := event.Object.(client.Object); ok {
					s.mu.Lock()
					s.changes = append(s.changes, change{must(strconv.ParseUint(obj.GetResourceVersion(), 10, 64)), obj, event.Type == watch.Deleted})
					s.mu.Unlock()
				}
			}
		}()
	}
}

// addNodes adds nodes with four CPUs each.
func (s *stage) addNodes(zones ...string) {
	for i, zone := range zones {
		s.addNode(i, zone)
	}
}

func (s *stage) addNode(i int, zone string) {
	node := sim.Node{Name: s.node(i), Zone: zone, CPUs: 4, Labels: map[string]string{"stage": s.namespace}}
	check(s.client.Create(s.ctx, node.Object()))
}

func (s *stage) node(i int) string { return s.namespace + "-node-" + strconv.Itoa(i) }

// call makes calls written as in the rows of the API, and notes any refusal.
func (s *stage) call(lines ...string) {
	session := &session{ctx: s.ctx, send: viaClient(s.client), namespace: s.namespace, objects: map[string]*history{}}
	for _, line := range lines {
		if _, err := session.send(s.ctx, session.fill(parse(line, s.namespace))); err != nil {
			a := session.refusal(err)
			s.refusals += fmt.Sprintf("\t! %s: %s: %s\n", line, a.Status, strings.Join(a.Messages, " "))
		}
	}
}

// step does something, and reports what follows: the order in which objects of
// the kinds named change their states, and then the state of every object that has changed.
// Name only kinds whose changes cause each other, since the others race.
func (s *stage) step(title, ordered string, do func()) { s.run(title, ordered, false, do) }

// briefStep does not wait for the long timers.
func (s *stage) briefStep(title, ordered string, do func()) { s.run(title, ordered, true, do) }

func (s *stage) run(title, ordered string, brief bool, do func()) {
	var since uint64
	if seen := s.sorted(); len(s.reports) > 0 {
		since = seen[len(seen)-1].version
	}
	s.refusals = ""
	do()
	report := func() string { return title + "\n" + s.refusals + s.report(since, strings.Fields(ordered)) }
	s.rest(brief, report)
	s.reports = append(s.reports, report())
}

func (s *stage) sorted() []change {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(slices.Values(s.changes), func(a, b change) int { return cmp.Compare(a.version, b.version) })
}

func (s *stage) report(since uint64, ordered []string) string {
	var text strings.Builder
	v := viewer{namespace: s.namespace, claims: map[string]string{}}
	states, before, after := map[string]string{}, map[string]string{}, map[string]string{}
	uids := map[string][]types.UID{}
	for _, c := range s.sorted() {
		kind, name, state, details := v.view(c.obj)
		if c.gone {
			state, details = "gone", ""
		}
		id, uid := kind+" "+strings.ReplaceAll(name, s.namespace+"-", ""), c.obj.GetUID()
		if !slices.Contains(uids[id], uid) {
			uids[id] = append(uids[id], uid)
		}
		// A volume may outlive its claim until the next of that name has one.
		if name == "" || uid != uids[id][len(uids[id])-1] {
			continue
		}
		if after[id] = strings.ReplaceAll(strings.Trim(state+"; "+details, "; "), s.namespace+"-", ""); c.version <= since {
			before[id] = after[id]
		} else if states[id] != state && slices.Contains(ordered, kind) {
			fmt.Fprintf(&text, "\t%s: %s\n", id, state)
		}
		states[id] = state
	}
	for _, id := range slices.Sorted(maps.Keys(after)) {
		if after[id] != before[id] {
			fmt.Fprintf(&text, "\t= %s: %s\n", id, after[id])
		}
	}
	return text.String()
}
