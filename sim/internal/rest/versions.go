package rest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// A translation serves a request at one version by making it at the one that is stored.
type translation struct {
	*request
	asked schema.GroupVersionKind
}

func (t translation) serve() (response, error) {
	method, media, body := t.http.Method, t.contentType(), t.body
	var err error
	switch {
	case t.subresource == "scale" || method == http.MethodGet || method == http.MethodDelete:
		media = t.http.Header.Get("Content-Type")
	case method != http.MethodPatch:
		media = jsonMedia
		body, err = t.stored(body)
	case t.isApply():
		body, err = t.stored(body)
	case t.kind.Custom() && t.converts(): // its paths are those of the other version
		method, media = http.MethodPut, jsonMedia
		body, err = t.patched()
	}
	if err != nil {
		return response{}, err
	}
	answer, err := t.forward(method, media, body)
	if err != nil {
		return answer, err
	}
	if t.flag("watch") {
		answer.body = &translatedWatch{translation: t, events: json.NewDecoder(answer.body), Closer: answer.body}
		return answer, nil
	}
	text, _ := io.ReadAll(answer.body) // it is in memory
	text, err = t.asAsked(text)
	return finished(answer.code, answer.contentType, text), err
}

func (t translation) converts() bool {
	conversion := t.Store.DefinitionOf(t.kind).Spec.Conversion
	return conversion != nil && conversion.Strategy == apiextensionsv1.WebhookConverter
}

func (t translation) forward(method, media string, body []byte) (response, error) {
	inner := t.http.Clone(t.http.Context())
	inner.Method, inner.Body = method, io.NopCloser(bytes.NewReader(body))
	inner.URL.Path = prefixOf(t.kind.GroupVersion()) + strings.TrimPrefix(inner.URL.Path, prefixOf(t.asked.GroupVersion()))
	inner.Header.Set("Content-Type", media)
	if t.form == asProtobuf {
		inner.Header.Set("Accept", jsonMedia)
	}
	return t.respondAt(inner, true)
}

func prefixOf(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return "/api/" + gv.Version
	}
	return "/apis/" + gv.String()
}

// stored returns a client's object at the version that is stored.
func (t translation) stored(body []byte) (_ []byte, err error) {
	obj := new(unstructured.Unstructured)
	if t.contentType() == protobufMedia {
		var typed runtime.Object
		if typed, err = runtime.Decode(protobufCodec(), body); err == nil {
			obj.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
		}
	} else if body, err = yaml.YAMLToJSON(body); err == nil {
		err = utiljson.Unmarshal(body, &obj.Object)
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	obj.SetGroupVersionKind(t.asked)
	converted, err := t.convert(t.kind.GroupVersionKind, obj)
	if err != nil {
		return nil, err
	}
	return converted[0].MarshalJSON()
}

func (t translation) patched() ([]byte, error) {
	answer, err := t.forward(http.MethodGet, "", nil)
	if err != nil {
		return nil, err
	}
	text, _ := io.ReadAll(answer.body) // it is in memory
	if text, err = t.asAsked(text); err != nil {
		return nil, err
	}
	if t.contentType() == string(types.MergePatchType) {
		text, err = jsonpatch.MergePatch(text, t.body)
	} else if operations, bad := jsonpatch.DecodePatch(t.body); bad != nil {
		err = bad
	} else {
		text, err = operations.Apply(text)
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return t.stored(text)
}

// asAsked converts an object or a list, and leaves any other answer alone.
func (t translation) asAsked(text []byte) ([]byte, error) {
	decoded, err := runtime.Decode(unstructured.UnstructuredJSONScheme, text)
	if err != nil {
		return nil, err
	}
	switch kind := decoded.GetObjectKind().GroupVersionKind(); kind.Kind {
	case t.kind.Kind:
		converted, err := t.convert(t.asked, decoded.(*unstructured.Unstructured))
		if err != nil {
			return nil, err
		}
		return converted[0].MarshalJSON()
	case t.kind.Kind + "List":
		list := decoded.(*unstructured.UnstructuredList)
		var items []*unstructured.Unstructured
		for i := range list.Items {
			items = append(items, &list.Items[i])
		}
		if items, err = t.convert(t.asked, items...); err != nil {
			return nil, err
		}
		for i, item := range items {
			list.Items[i] = *item
		}
		list.SetAPIVersion(t.asked.GroupVersion().String())
		return list.MarshalJSON()
	}
	return text, nil
}

func (t translation) convert(to schema.GroupVersionKind, objects ...*unstructured.Unstructured) (_ []*unstructured.Unstructured, err error) {
	switch {
	case t.kind.Custom() && t.admitter.Convert != nil:
		return t.admitter.Convert(t.kind, to.Version, objects...)
	case t.kind.Custom() && t.converts():
		return nil, store.Unsupported("conversion webhooks for a client outside the world; ask for version " + t.kind.Version)
	}
	for _, obj := range objects {
		if err = convertBuiltin(obj, to); err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
	}
	return objects, nil
}

// A translatedWatch converts each event as it is read.
type translatedWatch struct {
	translation
	io.Closer
	events *json.Decoder
	ready  bytes.Buffer
}

func (w *translatedWatch) Read(p []byte) (n int, err error) {
	if w.ready.Len() == 0 {
		var event metav1.WatchEvent
		if err = w.events.Decode(&event); err == nil {
			event.Object.Raw, err = w.asAsked(event.Object.Raw)
		}
		if err != nil {
			return 0, err
		}
		_ = json.NewEncoder(&w.ready).Encode(&event) // it has just been decoded
	}
	return w.ready.Read(p)
}
