package admission

import (
	"encoding/json"
	"errors"
	"fmt"

	registration "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// Convert returns objects of a custom kind at another version, as its CRD's strategy says. It may park.
func (w *Webhooks) Convert(k *store.Kind, version string, objects ...*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	apiVersion, conversion := k.Group+"/"+version, w.store.DefinitionOf(k).Spec.Conversion
	converted := make([]*unstructured.Unstructured, len(objects))
	if len(objects) == 0 || conversion == nil || conversion.Strategy != apiextensionsv1.WebhookConverter || objects[0].GetAPIVersion() == apiVersion {
		for i, obj := range objects {
			converted[i] = store.Shallow(obj)
			converted[i].SetAPIVersion(apiVersion)
		}
		return converted, nil
	}
	request := &apiextensionsv1.ConversionRequest{UID: reviewUID, DesiredAPIVersion: apiVersion}
	for _, obj := range objects {
		request.Objects = append(request.Objects, runtime.RawExtension{Object: obj})
	}
	response, err := w.askToConvert(conversion.Webhook, request)
	for i := 0; i < len(objects) && err == nil; i++ {
		converted[i] = new(unstructured.Unstructured)
		err = converted[i].UnmarshalJSON(response.ConvertedObjects[i].Raw)
	}
	if err != nil && !errors.Is(err, store.ErrUnsupported) {
		err = apierrors.NewInternalError(fmt.Errorf("conversion webhook for %s, Kind=%s failed: %w", objects[0].GetAPIVersion(), k.Kind, err))
	}
	return converted, err
}

func (w *Webhooks) askToConvert(webhook *apiextensionsv1.WebhookConversion, request *apiextensionsv1.ConversionRequest) (*apiextensionsv1.ConversionResponse, error) {
	server := w.server.Load()
	if server == nil || webhook == nil || webhook.ClientConfig == nil {
		return nil, store.Unsupported("conversion by a webhook that no operator of the world serves")
	}
	var h hook
	h.ClientConfig = registration.WebhookClientConfig{URL: webhook.ClientConfig.URL, CABundle: webhook.ClientConfig.CABundle}
	h.ClientConfig.Service, h.TimeoutSeconds = (*registration.ServiceReference)(webhook.ClientConfig.Service), new(int32(30))
	review := apiextensionsv1.ConversionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "ConversionReview"}, Request: request,
	}
	answer, err := server.exchange(h, review)
	if err != nil {
		return nil, err
	}
	switch err := json.Unmarshal(answer, &review); {
	case err != nil || review.Response == nil:
		return nil, errors.New("no response provided")
	case review.Response.Result.Status != metav1.StatusSuccess:
		return nil, errors.New(review.Response.Result.Message)
	case len(review.Response.ConvertedObjects) != len(request.Objects):
		return nil, fmt.Errorf("returned %d objects, expected %d", len(review.Response.ConvertedObjects), len(request.Objects))
	}
	return review.Response, nil
}
