package rest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/driftsim/driftsim/sim/internal/store"
)

const jsonMedia, protobufMedia = runtime.ContentTypeJSON, runtime.ContentTypeProtobuf

// A form is how a client wants objects.
type form int

const (
	asJSON form = iota
	asProtobuf
	asMetadata
	asTable
)

// negotiate picks the first form in an Accept header that the kind has.
func negotiate(accept string, k *store.Kind) form {
	for clause := range strings.SplitSeq(accept, ",") {
		switch media, params, _ := mime.ParseMediaType(clause); {
		case media == protobufMedia && params["as"] == "" && !k.Custom():
			return asProtobuf
		case media != jsonMedia:
		case params["as"] == "":
			return asJSON
		case params["as"] == "Table" && params["v"] == "v1":
			return asTable
		case strings.HasPrefix(params["as"], "PartialObjectMetadata") && params["v"] == "v1":
			return asMetadata
		}
	}
	return asJSON
}

func (r *request) contentType() string {
	media, _, _ := mime.ParseMediaType(r.http.Header.Get("Content-Type"))
	return media
}

func (r *request) isApply() bool { return r.contentType() == string(types.ApplyYAMLPatchType) }

func protobufCodec() runtime.Serializer {
	return protobuf.NewSerializer(store.Builtin(), store.Builtin())
}

// decodeInto reads a body of a built-in type.
func (r *request) decodeInto(into runtime.Object) (err error) {
	if r.contentType() == protobufMedia {
		err = runtime.DecodeInto(protobufCodec(), r.body, into)
	} else {
		err = yaml.Unmarshal(r.body, into)
	}
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	return nil
}

// decodeObject reads the body of a create or an update. The first names the object.
func (r *request) decodeObject() (obj client.Object, err error) {
	switch media, strict := r.contentType(), r.writeOptions().Strict; {
	case media == protobufMedia && !r.kind.Custom():
		obj = r.kind.New()
		err = r.decodeInto(obj)
	case media == jsonMedia || media == "":
		obj, err = r.kind.Decode(r.body, strict)
	default:
		err = store.Unsupported(fmt.Sprintf("a %s sent as %s", r.kind.Kind, media))
	}
	if err != nil {
		return nil, err
	}
	if r.key.Name == "" {
		r.key.Name = obj.GetName()
	}
	return obj, r.kind.Locate(obj, r.key)
}

// object answers with the result of a call to the store.
func (r *request) object(stored client.Object, err error) (response, error) {
	if err != nil {
		return response{}, err
	}
	body, err := r.encoded(stored)
	return finished(http.StatusOK, r.media(), body), err
}

// encodings has the latest of each object in each form, since a client reads far more often than anyone writes.
type encodings struct {
	mu     sync.Mutex
	latest map[encodingKey]encoding
}

type encodingKey struct {
	kind *store.Kind
	name client.ObjectKey
	form form
}

type encoding struct {
	of   client.Object // which the store never changes
	body []byte
}

// encoded returns a stored object as the client wants it. The caller must not change that.
func (r *request) encoded(stored client.Object) ([]byte, error) {
	all, key := &r.encodings, encodingKey{r.kind, client.ObjectKeyFromObject(stored), r.form}
	all.mu.Lock()
	defer all.mu.Unlock()
	if latest := all.latest[key]; latest.of == stored && r.form != asTable { // whose ages change
		return latest.body, nil
	}
	obj, err := r.present(stored)
	if err != nil {
		return nil, err
	}
	body, err := r.marshal(obj)
	if err != nil {
		return nil, err
	}
	if all.latest == nil {
		all.latest = map[encodingKey]encoding{}
	}
	all.latest[key] = encoding{stored, body}
	return body, nil
}

func (r *request) encode(obj runtime.Object, err error) (response, error) {
	if err != nil {
		return response{}, err
	}
	body, err := r.marshal(obj)
	return finished(http.StatusOK, r.media(), body), err
}

func (r *request) media() string {
	if r.form == asProtobuf {
		return protobufMedia
	}
	return jsonMedia
}

func (r *request) marshal(obj runtime.Object) ([]byte, error) {
	if r.form != asProtobuf {
		return json.Marshal(obj)
	}
	var body bytes.Buffer
	err := protobufCodec().Encode(obj, &body)
	return body.Bytes(), err
}

func plain(code int, contentType string, value any) (response, error) {
	body, err := json.Marshal(value)
	return finished(code, contentType, body), err
}

// present returns a copy of a stored object, in the form that the client wants.
func (r *request) present(stored client.Object) (runtime.Object, error) {
	switch r.form {
	case asTable:
		return r.table([]client.Object{stored}, metav1.ListMeta{ResourceVersion: stored.GetResourceVersion()})
	case asMetadata:
		return metadata(stored), nil
	}
	return r.whole(stored), nil
}

func (r *request) whole(stored client.Object) client.Object {
	if r.kind.Custom() {
		return r.kind.CopyLike(stored, new(unstructured.Unstructured))
	}
	obj := r.kind.CopyLike(stored, stored)
	obj.GetObjectKind().SetGroupVersionKind(r.kind.GroupVersionKind)
	return obj
}

func metadata(stored client.Object) *metav1.PartialObjectMetadata {
	partial := meta.AsPartialObjectMetadata(stored)
	partial.SetGroupVersionKind(metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata"))
	return partial
}

func (r *request) presentList(page []client.Object, listMeta metav1.ListMeta) (runtime.Object, error) {
	if r.form == asTable {
		return r.table(page, listMeta)
	}
	gvk := r.kind.GroupVersion().WithKind(r.kind.Kind + "List")
	if r.form == asMetadata {
		gvk = metav1.SchemeGroupVersion.WithKind("PartialObjectMetadataList")
	}
	// In JSON, every list looks like this one.
	list := &metav1.List{ListMeta: listMeta, Items: make([]runtime.RawExtension, len(page))}
	list.SetGroupVersionKind(gvk)
	for i, stored := range page {
		list.Items[i].Object, _ = r.present(stored) // only a table can fail
	}
	if r.form != asProtobuf {
		return list, nil
	}
	return typedList(list)
}

func typedList(list *metav1.List) (runtime.Object, error) {
	typed, err := store.Builtin().New(list.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	typed.GetObjectKind().SetGroupVersionKind(list.GroupVersionKind())
	*typed.(metav1.ListMetaAccessor).GetListMeta().(*metav1.ListMeta) = list.ListMeta
	items, err := meta.ExtractList(list)
	if err != nil {
		return nil, err
	}
	return typed, meta.SetList(typed, items)
}
