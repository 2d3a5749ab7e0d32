package store

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// compaction is how long etcd keeps the snapshot that a list is paged from.
const compaction = 5 * time.Minute

// A remainder is what a continue token stands for.
type remainder struct {
	kind    *Kind
	objects []client.Object
	version string
	expires time.Time
}

// List returns the objects that f picks, at most limit of them if that is
// positive. A token continues an earlier list, as things were at its first page.
func (s *Store) List(k *Kind, f Filter, limit int64, token string) (page []client.Object, meta metav1.ListMeta, err error) {
	if err := f.Check(k); err != nil {
		return nil, meta, err
	}
	rest, known := s.remainders[token]
	switch {
	case token == "" && limit <= 0:
		return f.Pick(k, &k.objects), metav1.ListMeta{ResourceVersion: s.resourceVersion()}, nil
	case token == "":
		rest = remainder{k, f.scanned().Pick(k, &k.objects), s.resourceVersion(), time.Now().Add(compaction)}
	case known && rest.kind != k:
		return nil, meta, apierrors.NewBadRequest("continue key is not valid: it belongs to a list of " + rest.kind.Resource.String())
	case !known || time.Now().After(rest.expires):
		return nil, meta, apierrors.NewResourceExpired("The provided continue parameter is too old to display a consistent list result. You can start a new list without the continue parameter.")
	}
	// A full page has a token if any object follows, even one that will not be picked.
	for ; len(rest.objects) > 0 && (limit <= 0 || int64(len(page)) < limit); rest.objects = rest.objects[1:] {
		if f.Matches(rest.objects[0]) {
			page = append(page, rest.objects[0])
		}
	}
	if meta.ResourceVersion = rest.version; len(rest.objects) == 0 {
		return page, meta, nil
	}
	s.tokens++
	meta.Continue = fmt.Sprintf("page-%d", s.tokens)
	maps.DeleteFunc(s.remainders, func(_ string, r remainder) bool { return time.Now().After(r.expires) })
	s.remainders[meta.Continue] = rest
	// etcd can count keys, but not matches.
	if (f.Labels == nil || f.Labels.Empty()) && (f.Fields == nil || f.Fields.Empty()) {
		meta.RemainingItemCount = new(int64(len(rest.objects)))
	}
	return page, meta, nil
}

// ListBefore is List from a watch cache that lacks the last writes to the kind. Such a list has no pages.
func ListBefore(missed []Change, f Filter) ([]client.Object, metav1.ListMeta) {
	k := missed[0].Kind
	past := Table{slices.Clone(k.objects.keys), slices.Clone(k.objects.objects)}
	for _, c := range slices.Backward(missed) {
		past.Apply(Change{Old: c.New, New: c.Old})
	}
	return f.Pick(k, &past), metav1.ListMeta{ResourceVersion: strconv.FormatUint(missed[0].version()-1, 10)}
}

// scanned picks the objects that a real server reads from etcd to answer f.
func (f Filter) scanned() Filter {
	if f.Fields != nil {
		if _, one := f.Fields.RequiresExactMatch("metadata.name"); one {
			return f
		}
	}
	return Filter{Namespace: f.Namespace}
}

func (s *Store) resourceVersion() string { return strconv.FormatUint(s.version, 10) }
