// Package store is the API server: every client's calls end here, so their
// semantics are written once.
//
// Stored objects are immutable, and typed if their kind has a Go type. The store
// keeps what it is given and shares what it returns; callers copy at the edge.
package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/uid"
)

// A Store holds the objects of one world.
type Store struct {
	*Kinds
	random      *rand.Rand
	version     uint64
	uids        *uid.Source
	serviceIPs  uint32
	subscribers []func(Change)
	notices     uint64
	tokens      uint64
	remainders  map[string]remainder // by continue token
	untracked   map[types.UID][]write
	// fresh holds the objects that a real server would store without a default
	// that it adds on reading. Their first write is a change, even if it is of nothing.
	fresh     map[types.UID]bool
	nodePorts int32
}

// A Change is one write. Old is nil for a creation, and New for a removal.
type Change struct {
	Kind     *Kind
	Old, New client.Object
}

// Object returns the object as it last was.
func (c Change) Object() client.Object {
	if c.New != nil {
		return c.New
	}
	return c.Old
}

// Options qualify a write.
type Options struct {
	// Subresource is empty or "status".
	Subresource string
	DryRun      bool
	// Manager comes to own the fields that are written. Force lets an apply take them from others.
	Manager string
	Force   bool
	// Strict refuses a write that adds unknown fields.
	Strict bool

	applied bool // the object's managedFields are already right
}

// New returns an empty store that draws generated names from random.
func New(kinds *Kinds, random *rand.Rand) *Store {
	return &Store{Kinds: kinds, random: random, uids: uid.NewSource(), remainders: map[string]remainder{}, untracked: map[types.UID][]write{}, fresh: map[types.UID]bool{}}
}

// RepeatUIDs gives the objects of an empty store the same UIDs as in any other that is told so.
func (s *Store) RepeatUIDs() { s.uids = uid.NewRepeatingSource() }

// Subscribe calls f during each later write. f must not write.
func (s *Store) Subscribe(f func(Change)) { s.subscribers = append(s.subscribers, f) }

// Release drops the objects and the subscribers of a store whose world has ended.
func (s *Store) Release() {
	for _, k := range s.byGVK {
		k.objects, k.feed = Table{}, feed{}
		if k.sources != nil {
			k.sources = new(sources)
		}
	}
	*s = *New(s.Kinds, s.random)
}

// Version returns the resource version of the last write.
func (s *Store) Version() uint64 { return s.version }

// Table returns the objects of a kind.
func (s *Store) Table(k *Kind) *Table { return &k.objects }

// Get returns the object at key.
func (s *Store) Get(k *Kind, key client.ObjectKey) (client.Object, error) {
	if key.Name == "" {
		return nil, errors.New("resource name may not be empty")
	}
	if obj := k.objects.Get(k.Key(key.Namespace, key.Name)); obj != nil {
		return obj, nil
	}
	return nil, apierrors.NewNotFound(k.Resource, key.Name)
}

// Create stores a new object.
func (s *Store) Create(k *Kind, obj client.Object, opts Options) (client.Object, error) {
	obj = k.working(obj)
	if err := s.admitNamespace(k, obj); err != nil {
		return nil, err
	}
	if obj.GetResourceVersion() != "" {
		return nil, apierrors.NewInternalError(errors.New("resourceVersion should not be set on objects to be created"))
	}
	k.setDefaults(obj)
	request := Shallow(obj)
	if obj.GetName() == "" && obj.GetGenerateName() != "" {
		obj.SetName(s.generateName(obj.GetGenerateName()))
	}
	obj.SetUID(s.uids.Next())
	obj.SetCreationTimestamp(Now())
	obj.SetDeletionTimestamp(nil)
	obj.SetDeletionGracePeriodSeconds(nil)
	k.stamp(obj)
	if k.rules.generation {
		obj.SetGeneration(1)
	}
	if !k.rules.statusOnCreate {
		k.takeStatus(obj, nil)
	}
	if err := k.admit(s, obj, nil); err != nil {
		return nil, err
	}
	if existing := k.objects.Get(client.ObjectKeyFromObject(obj)); existing != nil {
		err := apierrors.NewAlreadyExists(k.Resource, obj.GetName())
		if existing.GetDeletionTimestamp() != nil {
			err.ErrStatus.Message = "object is being deleted: " + err.ErrStatus.Message
		}
		return nil, err
	}
	obj, err := k.seal(obj)
	if err != nil {
		return nil, err
	}
	if opts.DryRun {
		return obj, nil
	}
	s.commit(Change{k, nil, obj}, false)
	s.note(obj, write{nil, request, opts})
	if k.Kind == "PersistentVolumeClaim" || k.Kind == "Job" && len(request.GetLabels()) == 0 {
		s.fresh[obj.GetUID()] = !k.Custom()
	}
	return obj, nil
}

// admitNamespace follows the NamespaceLifecycle admission plugin.
func (s *Store) admitNamespace(k *Kind, obj client.Object) error {
	if !k.Namespaced {
		obj.SetNamespace("")
		return nil
	}
	name := obj.GetNamespace()
	if name == "" {
		return errors.New("an empty namespace may not be set during creation")
	}
	switch namespace := Find[*corev1.Namespace](s, "", name); {
	case namespace == nil:
		return apierrors.NewNotFound(corev1.Resource("namespaces"), name)
	case namespace.DeletionTimestamp != nil:
		err := apierrors.NewForbidden(k.Resource, obj.GetName(),
			fmt.Errorf("unable to create new content in namespace %s because it is being terminated", name))
		err.ErrStatus.Details.Causes = []metav1.StatusCause{{
			Type: corev1.NamespaceTerminatingCause, Field: "metadata.namespace", Message: "namespace " + name + " is being terminated",
		}}
		return err
	}
	return nil
}

// generateName follows the API server's SimpleNameGenerator.
func (s *Store) generateName(prefix string) string {
	const alphabet, suffix, longest = "bcdfghjklmnpqrstvwxz2456789", 5, 63
	name := []byte(prefix[:min(len(prefix), longest-suffix)])
	for range suffix {
		name = append(name, alphabet[s.random.IntN(len(alphabet))])
	}
	return string(name)
}

func (s *Store) commit(c Change, dryRun bool) client.Object {
	if dryRun {
		return c.Object()
	}
	s.version++
	c.Kind.written = s.version
	if c.New == nil {
		c.Old = c.Kind.shallow(c.Old) // a removal has a version too
	}
	if delete(s.fresh, c.Object().GetUID()); c.New == nil || len(c.New.GetManagedFields()) > 0 {
		delete(s.untracked, c.Object().GetUID())
	}
	c.Object().SetResourceVersion(s.resourceVersion())
	c.Kind.objects.Apply(c)
	if now, ok := c.New.(*definition); ok {
		s.redefine(now)
	}
	for _, f := range s.subscribers {
		f(c)
	}
	s.publish(c)
	return c.Object()
}

// Now returns the time as the API stores it, to the second.
func Now() metav1.Time { return metav1.NewTime(time.Now().Truncate(time.Second)) }
