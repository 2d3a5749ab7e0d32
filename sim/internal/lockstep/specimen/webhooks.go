package main

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// addWebhooks serves those of a Gadget, whose size is called count in v2.
func addWebhooks(server webhook.Server) {
	server.Register("/label", &webhook.Admission{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
		return admission.Patched("", webhook.JSONPatchOp{Operation: "add", Path: "/metadata/labels", Value: map[string]string{"seen": "yes"}})
	})})
	server.Register("/check", &webhook.Admission{Handler: admission.HandlerFunc(func(_ context.Context, r admission.Request) admission.Response {
		return admission.ValidationResponse(!bytes.Contains(r.Object.Raw, []byte(`"count":13`)), "that is unlucky")
	})})
	server.Register("/convert", http.HandlerFunc(convert))
}

func convert(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	renames := [][2]string{{`example.com/v1"`, `example.com/v2"`}, {`"size"`, `"count"`}}
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, obj := range review.Request.Objects {
		for _, rename := range renames {
			if review.Request.DesiredAPIVersion == "example.com/v1" {
				rename[0], rename[1] = rename[1], rename[0]
			}
			obj.Raw = bytes.ReplaceAll(obj.Raw, []byte(rename[0]), []byte(rename[1]))
		}
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, obj)
	}
	_ = json.NewEncoder(w).Encode(review) // the caller would tell
}
