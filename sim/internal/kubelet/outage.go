package kubelet

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// forcedDetach is how long the attach-detach controller waits for a silent
// node to let go of a volume that no pod there wants.
const forcedDetach = 6 * time.Minute

// An outage counts the faults that keep a node from being heard, and those of them that cut its power.
type outage struct{ silences, stops int }

func (w *worker) unheard() bool { return w.outages[w.pod.Spec.NodeName].silences > 0 }
func (w *worker) down() bool    { return w.outages[w.pod.Spec.NodeName].stops > 0 }

// Partition cuts a node off the network until heal is called. Its containers
// run on, and its pods' statuses stay as they were.
func (k *Kubelet) Partition(node string) (heal func()) {
	if k.count(node, outage{silences: 1}).silences == 1 {
		k.Nodes.Silent(node)
		k.review()
	}
	return func() {
		if k.count(node, outage{silences: -1}).silences == 0 {
			k.Nodes.Heard(node)
			k.onNode(node, func(w *worker) { w.wake(0) })
			k.unblock()
			k.review()
		}
	}
}

// StopNode is a partition in which the node also has no power.
func (k *Kubelet) StopNode(node string) (start func()) {
	k.count(node, outage{stops: 1})
	for _, pod := range k.PodsOn(node) {
		k.Kill(client.ObjectKeyFromObject(pod), "Unknown")
	}
	reconnect := k.Partition(node)
	return func() {
		if k.count(node, outage{stops: -1}).stops == 0 {
			k.onNode(node, (*worker).reboot)
		}
		reconnect()
	}
}

func (k *Kubelet) count(node string, change outage) outage {
	o := k.outages[node]
	k.outages[node] = outage{o.silences + change.silences, o.stops + change.stops}
	return k.outages[node]
}

func (k *Kubelet) onNode(node string, f func(*worker)) {
	for _, pod := range k.PodsOn(node) {
		if w := k.workers[pod.UID]; w != nil {
			f(w)
		}
	}
}

// reboot starts the pod over, in the phase that it had: volumes, a new address, then containers.
func (w *worker) reboot() {
	w.disconnect()
	w.ip, w.sandboxAt = "", 0
	for _, c := range w.containers {
		if !c.done() {
			c.wait("ContainerCreating", "")
			c.backOff, c.restartAt = 0, 0
		}
	}
}

// carryOn is all that happens to a pod while its kubelet hears nothing: it is
// kept running if it ran, until its volumes are taken from under it.
func (w *worker) carryOn() {
	if !w.down() && w.ip != "" && !w.stopping && w.mount() {
		w.startContainers()
	}
	if w.gone {
		w.block() // the node's return will not find it in the API
	}
	if w.gone && !w.detach.Pending() {
		w.detach = w.actor.After(forcedDetach, func() {
			for _, c := range w.containers {
				if c.run != nil {
					c.run.Exit(exitKilled, "")
				}
			}
			w.end()
		})
	}
}
