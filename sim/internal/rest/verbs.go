package rest

import (
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/clients"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// route returns what serves the request, or nil.
func (r *request) route() func() (response, error) {
	target := r.subresource
	if r.key.Name == "" {
		target = "collection"
	}
	switch r.http.Method + " " + target {
	case "GET collection":
		if r.flag("watch") {
			return r.watch
		}
		return r.list
	case "POST collection":
		return r.create
	case "DELETE collection":
		return r.deleteAll
	case "GET ", "GET status":
		return r.get
	case "PUT ", "PUT status":
		return r.update
	case "PATCH ", "PATCH status":
		return r.patch
	case "DELETE ":
		return r.delete
	case "GET scale":
		return r.getScale
	case "PUT scale":
		return r.updateScale
	case "PATCH scale":
		return r.patchScale
	case "POST eviction":
		return r.evict
	}
	return nil
}

func (r *request) call(verb string, serve func() (response, error)) (response, error) {
	return r.through(r.http, clients.Call{Verb: verb, Kind: r.kind.Kind, Name: r.key.Name}, serve)
}

func (r *request) get() (response, error) {
	return r.call("get", func() (response, error) { return r.object(r.Store.Get(r.kind, r.key)) })
}

func (r *request) list() (response, error) {
	opts, filter, err := r.listOptions()
	if err != nil {
		return response{}, err
	}
	return r.call("list", func() (response, error) {
		page, meta, err := r.Store.List(r.kind, filter, opts.Limit, opts.Continue)
		if err != nil {
			return response{}, err
		}
		if r.missed != nil && opts.ResourceVersion == "0" { // as an informer's first list has it
			if missed := r.missed(r.kind); len(missed) > 0 {
				page, meta = store.ListBefore(missed, filter)
			}
		}
		return r.encode(r.presentList(page, meta))
	})
}

func (r *request) create() (response, error) {
	obj, err := r.decodeObject()
	if err != nil {
		return response{}, err
	}
	if r.kind.Namespaced && r.key.Namespace == "" {
		return response{}, errNoSuchPath
	}
	if matched, err := r.admitCreate(obj); matched {
		return r.admitted(http.StatusCreated, obj, err)
	}
	return r.call("create", func() (response, error) {
		answer, err := r.object(r.Store.Create(r.kind, obj, r.writeOptions()))
		answer.code = http.StatusCreated
		return answer, err
	})
}

func (r *request) update() (response, error) {
	obj, err := r.decodeObject()
	if err != nil {
		return response{}, err
	}
	if matched, err := r.admitUpdate(obj); matched {
		return r.admitted(http.StatusOK, obj, err)
	}
	return r.call("update", func() (response, error) { return r.object(r.Store.Update(r.kind, obj, r.writeOptions())) })
}

func (r *request) patch() (response, error) {
	obj := r.target()
	if matched, err := r.admitPatch(obj); matched {
		return r.admitted(http.StatusOK, obj, err)
	}
	return r.call("patch", func() (response, error) {
		existed := r.stored() != nil
		answer, err := r.object(r.Store.Patch(r.kind, r.key, types.PatchType(r.contentType()), r.body, r.writeOptions()))
		if !existed {
			answer.code = http.StatusCreated
		}
		return answer, err
	})
}

// delete answers with the object if something still holds it.
func (r *request) delete() (response, error) {
	opts, err := r.deleteOptions()
	if err != nil {
		return response{}, err
	}
	if matched, err := r.admitDelete(opts, client.ListOptions{}); matched {
		return outcome(http.StatusOK, err)
	}
	return r.call("delete", func() (response, error) {
		old := r.stored()
		if err := r.Store.Delete(r.kind, r.key, opts); err != nil {
			return response{}, err
		}
		if held := r.stored(); held != nil {
			return r.object(held, nil)
		}
		return status(metav1.Status{Status: metav1.StatusSuccess, Code: http.StatusOK, Details: &metav1.StatusDetails{
			Group: r.kind.Group, Kind: r.kind.Resource.Resource, Name: r.key.Name, UID: old.GetUID(),
		}})
	})
}

func (r *request) stored() client.Object { return r.Store.Table(r.kind).Get(r.key) }

func (r *request) deleteAll() (response, error) {
	_, filter, err := r.listOptions()
	if err != nil {
		return response{}, err
	}
	opts, err := r.deleteOptions()
	if err != nil {
		return response{}, err
	}
	if matched, err := r.admitDelete(opts, client.ListOptions{Namespace: filter.Namespace, LabelSelector: filter.Labels, FieldSelector: filter.Fields}); matched {
		return outcome(http.StatusOK, err)
	}
	return r.call("deletecollection", func() (response, error) { return outcome(http.StatusOK, r.Store.DeleteAll(r.kind, filter, opts)) })
}

func (r *request) evict() (response, error) {
	var eviction policyv1.Eviction
	if err := r.decodeInto(&eviction); err != nil {
		return response{}, err
	}
	opts := ptr.Deref(eviction.DeleteOptions, metav1.DeleteOptions{})
	opts.DryRun = append(opts.DryRun, r.dryRun()...)
	if err := r.unhooked(admissionv1.Create); err != nil {
		return response{}, err
	}
	return r.call("evict", func() (response, error) { return outcome(http.StatusCreated, r.Store.Evict(r.key, opts)) })
}

func outcome(code int32, err error) (response, error) {
	if err != nil {
		return response{}, err
	}
	return status(metav1.Status{Status: metav1.StatusSuccess, Code: code})
}

func (r *request) getScale() (response, error) {
	return r.call("get", func() (response, error) { return scale(r.Store.Scale(r.kind, r.key)) })
}

func (r *request) updateScale() (response, error) {
	var wanted autoscalingv1.Scale
	if err := r.decodeInto(&wanted); err != nil {
		return response{}, err
	}
	if err := r.unhooked(admissionv1.Update); err != nil {
		return response{}, err
	}
	return r.call("update", func() (response, error) { return scale(r.Store.UpdateScale(r.kind, r.key, &wanted, r.writeOptions())) })
}

func (r *request) patchScale() (response, error) {
	if err := r.unhooked(admissionv1.Update); err != nil {
		return response{}, err
	}
	return r.call("patch", func() (response, error) {
		return scale(r.Store.PatchScale(r.kind, r.key, types.PatchType(r.contentType()), r.body, r.writeOptions()))
	})
}

func scale(s *autoscalingv1.Scale, err error) (response, error) {
	if err != nil {
		return response{}, err
	}
	s.SetGroupVersionKind(autoscalingv1.SchemeGroupVersion.WithKind("Scale"))
	return plain(http.StatusOK, jsonMedia, s)
}
