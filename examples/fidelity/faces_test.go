package fidelity

import (
	"context"
	"errors"
	"reflect"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A request is a call with all that it takes from earlier answers filled in.
type request struct {
	call
	data    []byte // the object or the patch
	manager string
	list    metav1.ListOptions
	delete  metav1.DeleteOptions
}

// A face is a way to send a request. Deletions and evictions return no object.
type face func(context.Context, request) (runtime.Object, error)

var errCannot = errors.New("this client has no such call")

func (r request) eviction() *policyv1.Eviction {
	return &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: r.key.Namespace, Name: r.key.Name}, DeleteOptions: &r.delete}
}

func (r request) force() *bool {
	if r.has("force") {
		return new(true)
	}
	return nil
}

func viaClient(c client.Client) face {
	return func(ctx context.Context, r request) (runtime.Object, error) {
		named, answer, sub := r.object(gvkOf(r.kind), r.bare(gvkOf(r.kind))), r.object(r.gvk(), r.bare(r.gvk())), r.options["sub"]
		list := client.ListOptions{Namespace: r.key.Namespace, Limit: r.list.Limit, Continue: r.list.Continue, LabelSelector: must(labels.Parse(r.list.LabelSelector))}
		if r.has("fields") {
			list.FieldSelector = fields.ParseSelectorOrDie(r.list.FieldSelector)
		}
		remove := client.DeleteOptions{DryRun: r.dryRun(), GracePeriodSeconds: r.delete.GracePeriodSeconds, Preconditions: r.delete.Preconditions, PropagationPolicy: r.delete.PropagationPolicy}
		switch r.verb {
		case "get":
			if sub == "scale" {
				return answer, c.SubResource(sub).Get(ctx, named, answer)
			}
			return answer, c.Get(ctx, r.key, answer)
		case "create":
			answer = r.object(r.gvk(), r.data)
			return answer, c.Create(ctx, answer, &client.CreateOptions{DryRun: r.dryRun(), FieldManager: r.manager})
		case "update":
			opts := client.SubResourceUpdateOptions{UpdateOptions: client.UpdateOptions{DryRun: r.dryRun(), FieldManager: r.manager}}
			switch answer = r.object(r.gvk(), r.data); sub {
			case "":
				return answer, c.Update(ctx, answer, &opts.UpdateOptions)
			case "scale":
				return answer, c.SubResource(sub).Update(ctx, named, &opts, client.WithSubResourceBody(answer))
			}
			return answer, c.SubResource(sub).Update(ctx, answer, &opts)
		case "list":
			var items client.ObjectList = new(unstructured.UnstructuredList)
			gvk := r.gvk().GroupVersion().WithKind(r.kind + "List")
			if kinds[r.kind].typed != nil {
				items = must(scheme.Scheme.New(gvk)).(client.ObjectList)
			}
			items.GetObjectKind().SetGroupVersionKind(gvk)
			return items, c.List(ctx, items, &list)
		case "delete":
			return nil, c.Delete(ctx, named, &remove)
		case "deleteall":
			return nil, c.DeleteAllOf(ctx, named, &client.DeleteAllOfOptions{ListOptions: list, DeleteOptions: remove})
		case "evict":
			return nil, c.SubResource("eviction").Create(ctx, named, r.eviction())
		}
		patch := client.RawPatch(patchTypes[r.verb], r.data)
		opts := client.SubResourcePatchOptions{PatchOptions: client.PatchOptions{DryRun: r.dryRun(), FieldManager: r.manager, Force: r.force()}}
		switch sub {
		case "":
			return answer, c.Patch(ctx, answer, patch, &opts.PatchOptions)
		case "scale":
			return answer, c.SubResource(sub).Patch(ctx, named, patch, &opts, client.WithSubResourceBody(answer))
		}
		return answer, c.SubResource(sub).Patch(ctx, answer, patch, &opts)
	}
}

// viaClientset calls the typed methods, which every kind names alike.
func viaClientset(c kubernetes.Interface) face {
	return func(ctx context.Context, r request) (runtime.Object, error) {
		if kinds[r.kind].typed == nil {
			return nil, errCannot
		}
		invoke := func(name string, args ...any) (obj runtime.Object, err error) {
			method := reflect.ValueOf(kinds[r.kind].typed(c, r.key.Namespace)).MethodByName(name)
			if !method.IsValid() {
				return nil, errCannot
			}
			values := []reflect.Value{reflect.ValueOf(ctx)}
			for _, arg := range args {
				values = append(values, reflect.ValueOf(arg))
			}
			results := method.Call(values)
			if len(results) > 1 {
				obj = results[0].Interface().(runtime.Object)
			}
			err, _ = results[len(results)-1].Interface().(error)
			return obj, err
		}
		update := metav1.UpdateOptions{DryRun: r.dryRun(), FieldManager: r.manager}
		patch := []any{r.key.Name, patchTypes[r.verb], r.data, metav1.PatchOptions{DryRun: r.dryRun(), FieldManager: r.manager, Force: r.force()}}
		switch sub := r.options["sub"]; r.verb + sub {
		case "get":
			return invoke("Get", r.key.Name, metav1.GetOptions{})
		case "getscale":
			return invoke("GetScale", r.key.Name, metav1.GetOptions{})
		case "create":
			return invoke("Create", r.object(r.gvk(), r.data), metav1.CreateOptions{DryRun: r.dryRun(), FieldManager: r.manager})
		case "update":
			return invoke("Update", r.object(r.gvk(), r.data), update)
		case "updatestatus":
			return invoke("UpdateStatus", r.object(r.gvk(), r.data), update)
		case "updatescale":
			return invoke("UpdateScale", r.key.Name, r.object(r.gvk(), r.data), update)
		case "list":
			return invoke("List", r.list)
		case "delete":
			return invoke("Delete", r.key.Name, r.delete)
		case "deleteall":
			return invoke("DeleteCollection", r.delete, r.list)
		case "evict":
			return invoke("EvictV1", r.eviction())
		case r.verb:
			return invoke("Patch", patch...)
		case r.verb + "status":
			return invoke("Patch", append(patch, sub)...)
		}
		return nil, errCannot
	}
}
