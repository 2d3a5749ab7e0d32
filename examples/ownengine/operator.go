package ownengine

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// An Operator gives a store as many members as its StatefulSet's "members" annotation says.
type Operator struct {
	client.Client
	Transport http.RoundTripper
	// Naive scales the StatefulSet in, and does not tell the store.
	Naive bool
}

// SetupWithManager adds the controller to mgr.
func (o *Operator) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&appsv1.StatefulSet{}).Complete(o)
}

// Reconcile removes a member before its pod goes, and adds one after its pod has come.
func (o *Operator) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var set appsv1.StatefulSet
	if err := o.Get(ctx, req.NamespacedName, &set); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	size, err := strconv.ParseUint(set.Annotations["members"], 10, 8)
	if err != nil {
		return ctrl.Result{}, fmt.Errorf("the members annotation: %w", err)
	}
	members, err := o.call(ctx, &set, http.MethodGet, "")
	if err != nil {
		return ctrl.Result{}, err
	}
	var wanted []string
	for i := range size {
		wanted = append(wanted, fmt.Sprintf("%s-%d", set.Name, i))
	}
	surplus, missing := without(members, wanted), without(wanted, members)
	switch {
	case len(surplus) > 0 && !o.Naive:
		_, err = o.call(ctx, &set, http.MethodDelete, surplus[0])
	case *set.Spec.Replicas != int32(size):
		set.Spec.Replicas = new(int32(size))
		err = o.Update(ctx, &set)
	case len(missing) > 0:
		_, err = o.call(ctx, &set, http.MethodPut, missing[0])
	default:
		return ctrl.Result{}, nil
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: 5 * time.Second}, nil
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

// call sends a request through the store's Service, and returns the members after it.
func (o *Operator) call(ctx context.Context, set *appsv1.StatefulSet, method, pod string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	url := fmt.Sprintf("http://%s.%s:%d/members/%s", set.Spec.ServiceName, set.Namespace, port, pod)
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := o.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close() //nolint:errcheck // it has only been read
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s %s: %s: %s", method, url, response.Status, body)
	}
	return strings.Fields(string(body)), err
}
