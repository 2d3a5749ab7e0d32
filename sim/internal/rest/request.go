package rest

import (
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/clients"
	"github.com/driftsim/driftsim/sim/internal/gap"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// largestBody is the API server's limit.
const largestBody = 3 << 20

// A request is about the objects of one kind.
type request struct {
	*server
	http        *http.Request
	kind        *store.Kind
	key         client.ObjectKey
	subresource string
	body        []byte
	form        form
}

var errNoSuchPath = &apierrors.StatusError{ErrStatus: metav1.Status{
	Status: metav1.StatusFailure, Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound, Message: "the server could not find the requested resource",
}}

func (s *server) respond(r *http.Request) (response, error) { return s.respondAt(r, false) }

// respondAt serves a version that the server's release lacks only if the request was translated to it.
func (s *server) respondAt(r *http.Request, translated bool) (response, error) {
	gv, path := splitPath(r.URL.Path)
	if len(path) == 0 {
		return s.discovery(r, gv)
	}
	req := &request{server: s, http: r}
	asked, err := req.locate(gv, path, translated)
	if err != nil {
		return response{}, err
	}
	if err := req.read(); err != nil {
		return response{}, err
	}
	req.form = negotiate(r.Header.Get("Accept"), req.kind)
	if asked != req.kind.GroupVersionKind {
		return translation{req, asked}.serve()
	}
	serve := req.route()
	if serve == nil {
		return response{}, apierrors.NewMethodNotSupported(req.kind.Resource, r.Method)
	}
	return serve()
}

// through runs serve when the gate allows it.
func (s *server) through(r *http.Request, call clients.Call, serve func() (response, error)) (response, error) {
	var answer response
	err := s.Gate(r.Context(), call, func() (err error) {
		answer, err = serve()
		return err
	})
	if err != nil {
		return response{}, err
	}
	return answer, nil
}

// splitPath returns the group and version that a path begins with, and the rest.
func splitPath(path string) (gv schema.GroupVersion, rest []string) {
	switch parts := strings.Split(strings.Trim(path, "/"), "/"); {
	case parts[0] == "api" && len(parts) >= 2:
		return schema.GroupVersion{Version: parts[1]}, parts[2:]
	case parts[0] == "apis" && len(parts) >= 3:
		return schema.GroupVersion{Group: parts[1], Version: parts[2]}, parts[3:]
	}
	return gv, nil
}

// locate reads [namespaces/NAMESPACE/]RESOURCE[/NAME[/SUBRESOURCE]], and returns the kind at the version that was asked for.
func (r *request) locate(gv schema.GroupVersion, path []string, translated bool) (asked schema.GroupVersionKind, err error) {
	if len(path) > 2 && path[0] == "namespaces" && path[2] != "status" && path[2] != "finalize" {
		r.key.Namespace, path = path[1], path[2:]
	}
	catalog := r.Store.Catalog()
	i := slices.IndexFunc(catalog, func(d store.Served) bool {
		return d.Resource.Resource == path[0] && d.GroupVersion() == gv && (translated || !d.Hidden)
	})
	if i < 0 {
		r.gaps.Refused(gap.Unserved("the resource "+gv.WithResource(path[0]).GroupResource().String()+" at "+gv.Version, gv.Group))
	}
	if i < 0 || r.key.Namespace != "" && !catalog[i].Namespaced {
		return asked, errNoSuchPath
	}
	path = append(path, "", "")
	r.key.Name, r.subresource = path[1], path[2]
	if !slices.Contains([]string{"", "status", "scale", "eviction"}, r.subresource) {
		return asked, store.Unsupported("the " + r.subresource + " subresource")
	}
	if r.subresource != "" && !slices.Contains(subresources(&catalog[i].Description), r.subresource) {
		return asked, errNoSuchPath
	}
	r.kind, err = r.Store.Named(catalog[i].Stored)
	return catalog[i].GroupVersionKind, err
}

func (r *request) read() (err error) {
	if r.http.Body != nil {
		r.body, err = io.ReadAll(io.LimitReader(r.http.Body, largestBody+1))
	}
	if len(r.body) > largestBody {
		return apierrors.NewRequestEntityTooLargeError("limit is " + strconv.Itoa(largestBody))
	}
	return err
}

func (r *request) query(name string) string { return r.http.URL.Query().Get(name) }

func (r *request) flag(name string) bool {
	set, _ := strconv.ParseBool(r.query(name))
	return set
}

func (r *request) writeOptions() store.Options {
	opts := store.Options{
		Subresource: r.subresource,
		DryRun:      r.query("dryRun") == metav1.DryRunAll,
		Manager:     r.query("fieldManager"),
		Force:       r.flag("force"),
		Strict:      r.query("fieldValidation") == metav1.FieldValidationStrict,
	}
	if opts.Manager == "" && !r.isApply() { // as managerOrUserAgent
		opts.Manager, _, _ = strings.Cut(r.http.UserAgent(), "/")
	}
	return opts
}

func (r *request) listOptions() (opts metav1.ListOptions, f store.Filter, err error) {
	if err := metav1.Convert_url_Values_To_v1_ListOptions(new(r.http.URL.Query()), &opts, nil); err != nil {
		return opts, f, apierrors.NewBadRequest(err.Error())
	}
	f, err = store.ParseFilter(r.key.Namespace, opts)
	return opts, f, err
}

// deleteOptions come in the body, or else in the query.
func (r *request) deleteOptions() (opts metav1.DeleteOptions, err error) {
	if len(r.body) > 0 {
		err = r.decodeInto(&opts)
	} else if err = metav1.Convert_url_Values_To_v1_DeleteOptions(new(r.http.URL.Query()), &opts, nil); err != nil {
		err = apierrors.NewBadRequest(err.Error())
	}
	return opts, err
}
