package store

import (
	"fmt"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// remembered is how many writes to a kind a watch can surely go back: the least capacity of the watch cache.
const remembered = 100

// A feed is the recent writes to one kind, and who waits for the next.
type feed struct {
	history   []Change
	forgotten uint64 // the version of the last write that history has lost
	watchers  []watcher
}

type watcher struct {
	filter Filter
	send   func(watch.EventType, client.Object) bool
}

// Watch calls send with the events that opts asks for, at once for those that
// are past and then during each write, until it returns false. send must not write.
func (s *Store) Watch(k *Kind, f Filter, opts metav1.ListOptions, send func(watch.EventType, client.Object) bool) error {
	if err := f.Check(k); err != nil {
		return err
	}
	since, err := strconv.ParseUint(opts.ResourceVersion, 10, 64)
	if err != nil && opts.ResourceVersion != "" {
		return apierrors.NewBadRequest(fmt.Sprintf("invalid resource version %q", opts.ResourceVersion))
	}
	w := watcher{f, send}
	switch {
	case ptr.Deref(opts.SendInitialEvents, since == 0):
		for _, obj := range f.Pick(k, &k.objects) {
			send(watch.Added, obj)
		}
		if opts.SendInitialEvents != nil && opts.AllowWatchBookmarks {
			mark := k.New()
			mark.SetResourceVersion(s.resourceVersion())
			mark.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
			send(watch.Bookmark, mark)
		}
	case since == 0:
	case since < k.feed.forgotten:
		return apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", since, k.feed.forgotten))
	default:
		for _, c := range k.feed.history {
			if c.version() > since {
				s.tell(w, c)
			}
		}
	}
	k.feed.watchers = append(k.feed.watchers, w)
	return nil
}

// Notices counts the changes that watches have been told of.
func (s *Store) Notices() uint64 { return s.notices }

func (s *Store) publish(c Change) {
	f := &c.Kind.feed
	if len(f.history) == 2*remembered {
		f.forgotten = f.history[remembered-1].version()
		f.history = slices.Delete(f.history, 0, remembered)
	}
	f.history = append(f.history, c)
	f.watchers = slices.DeleteFunc(f.watchers, func(w watcher) bool { return !s.tell(w, c) })
}

// tell follows the cacher: an object that enters or leaves the filter is added or deleted.
func (s *Store) tell(w watcher, c Change) (more bool) {
	was, is := w.filter.Matches(c.Old), w.filter.Matches(c.New)
	if !was && !is {
		return true
	}
	s.notices++
	switch {
	case was && is:
		return w.send(watch.Modified, c.New)
	case is:
		return w.send(watch.Added, c.New)
	}
	last := c.Kind.shallow(c.Old)
	last.SetResourceVersion(c.Object().GetResourceVersion())
	return w.send(watch.Deleted, last)
}

func (c Change) version() uint64 {
	return must(strconv.ParseUint(c.Object().GetResourceVersion(), 10, 64))
}
