package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
)

// A Client finds its way to the one writer of a database, as an application would.
//
// It uses the Service that is meant for writers, and stays with it for as long as
// that exists, wherever it comes to lead. If the Services only name the members,
// or select them all, it goes to the writer itself, as a driver that knows the topology does.
type Client struct {
	world               engines.World
	namespace, database string
	port                int

	// fixed is the Service that KubeBlocks' labels name.
	fixed  string
	chosen string
	// readOnly has the Services that were seen to lead past the writer. In a
	// failover such a one may lead to it for a moment.
	readOnly map[string]bool
}

// NewClient returns a client of the database that a pod is meant for, which listens on port.
func NewClient(w engines.World, pod *corev1.Pod, port int) *Client {
	c := &Client{world: w, namespace: pod.Namespace, database: DatabaseName(w, pod), port: port, readOnly: map[string]bool{}}
	if pod.Labels[model.LabelCluster] != "" && pod.Labels[model.LabelComponent] != "" {
		c.fixed = c.database + "-" + pod.Labels[model.LabelComponent]
	}
	return c
}

// Host names what the client last dialled, for messages.
func (c *Client) Host() string { return cmp.Or(c.fixed, c.chosen, c.database) }

// Dial returns the process that a write would go to. members are the pods that
// run the database, and writer is the one of them that takes writes, or nil.
func (c *Client) Dial(members []*corev1.Pod, writer *corev1.Pod) (engines.Process, error) {
	if c.fixed != "" {
		return c.world.Dial(c.namespace, c.fixed, c.port)
	}
	if len(members) == 0 {
		return nil, fmt.Errorf("no member of %s is running", c.database)
	}
	routes := c.routes(members)
	best := c.choose(routes, len(members), writer)
	switch {
	case best != nil:
		c.chosen = best.Name
		return c.world.Dial(c.namespace, best.Name, best.port)
	case !slices.ContainsFunc(routes, c.mayLeadToWriter):
		return nil, fmt.Errorf("no Service leads writers to port %d of the pods of %s", c.port, c.database)
	case writer == nil:
		return nil, errors.New("no member takes writes")
	}
	c.chosen = ""
	return c.world.Dial(c.namespace, writer.Status.PodIP, c.port)
}

// routes returns the Services that are about the members, with those that have a virtual IP first.
func (c *Client) routes(members []*corev1.Pod) []*route {
	var balanced, headless []*route
	for _, service := range c.world.Services(c.namespace) {
		r := newRoute(service, c.database, members, c.port)
		switch {
		case r.port == 0, len(r.selected) == 0 && !r.awaitsRole(members) && r.Name != c.chosen:
		case r.headless():
			headless = append(headless, r)
		default:
			balanced = append(balanced, r)
		}
	}
	return append(balanced, headless...)
}

// choose returns the Service for writers, or nil if none is known to be that.
func (c *Client) choose(routes []*route, members int, writer *corev1.Pod) *route {
	var shared []*route
	for _, r := range routes {
		if r.Name == c.chosen {
			return r
		}
		if r.saysReader() || r.ofOneMember() {
			continue
		}
		if r.selectsWriterRole() || r.namedForWriters() && len(r.selected) < members {
			return r
		}
		shared = append(shared, r)
	}
	if writer == nil {
		return nil
	}
	for _, r := range shared {
		if !slices.Contains(r.selected, writer) {
			c.readOnly[r.Name] = true
		}
	}
	return First(shared, func(r *route) bool { return members > 1 && len(r.selected) == 1 && !c.readOnly[r.Name] })
}

func (c *Client) mayLeadToWriter(r *route) bool { return !r.saysReader() && !c.readOnly[r.Name] }
