package sim_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/openapi3"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim"
)

// restClient is controller-runtime's real client, which finds its kinds by discovery.
func (b bench) restClient() client.Client {
	c, err := client.New(b.RESTConfig(), client.Options{Scheme: b.Client().Scheme()})
	b.must(err)
	return c
}

func throughBoth(t *testing.T, f func(bench, client.Client)) {
	t.Run("fake", func(t *testing.T) { inWorld(t, sim.Config{APIOnly: true}, func(b bench) { f(b, b.Client()) }) })
	t.Run("REST", func(t *testing.T) { inWorld(t, sim.Config{APIOnly: true}, func(b bench) { f(b, b.restClient()) }) })
}

var widgets = widgetKind.GroupVersion().WithResource("widgets")

func TestDiscovery(t *testing.T) {
	withWidgets(t, sim.Config{APIOnly: true}, func(b bench) {
		d := discovery.NewDiscoveryClientForConfigOrDie(b.RESTConfig())
		for _, d.UseLegacyDiscovery = range []bool{false, true} {
			_, lists, err := d.ServerGroupsAndResources()
			b.must(err)
			var found strings.Builder
			for _, list := range lists {
				for _, r := range list.APIResources {
					fmt.Fprintln(&found, list.GroupVersion, r.Name, r.Kind, r.Namespaced, r.ShortNames)
				}
			}
			for _, want := range []string{"v1 nodes Node false [no]", "v1 pods/eviction Eviction", "apps/v1 deployments/scale Scale", "example.com/v1 widgets Widget true [wd]"} {
				b.contains(found.String(), want)
			}
		}
		version, err := d.ServerVersion()
		b.must(err)
		equal(b, "version", version.Major+"."+version.Minor, "1.35")
		spec, err := openapi3.NewRoot(d.OpenAPIV3()).GVSpec(widgetKind.GroupVersion())
		b.must(err)
		equal(b, "parameter", spec.Paths.Paths["/apis/example.com/v1/namespaces/{namespace}/widgets/{name}"].Patch.Parameters[0].Name, "fieldValidation")
	})
}

func TestInformersRunInASeededOrder(t *testing.T) {
	run := func() (digest uint64) {
		withWidgets(t, sim.Config{Seed: 3}, func(b bench) {
			config := b.RESTConfig()
			clientset := kubernetes.NewForConfigOrDie(config)
			b.create(newPod("a"), newWidget("a", "spec: {size: 1}"))
			for prefix, informer := range map[string]cache.SharedIndexInformer{
				"typed-":    informers.NewSharedInformerFactory(clientset, 0).Core().V1().Pods().Informer(),
				"dynamic-":  dynamicinformer.NewDynamicSharedInformerFactory(dynamic.NewForConfigOrDie(config), 0).ForResource(widgets).Informer(),
				"metadata-": metadatainformer.NewSharedInformerFactory(metadata.NewForConfigOrDie(config), 0).ForResource(corev1.SchemeGroupVersion.WithResource("nodes")).Informer(),
			} {
				_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(obj any) {
					if _, err := clientset.CoreV1().ConfigMaps("default").Create(ctx, newConfigMap(prefix+obj.(client.Object).GetName()), metav1.CreateOptions{}); err != nil {
						b.Error(err)
					}
				}})
				b.must(err)
				go informer.RunWithContext(b.Context())
			}
			b.Advance(time.Hour)
			b.create(newPod("b"), newWidget("b", "spec: {size: 1}"))
			b.settle()
			for _, name := range []string{"typed-a", "typed-b", "dynamic-a", "dynamic-b", "metadata-node-0"} {
				equal(b, name, b.exists(newConfigMap(name)), true)
			}
			digest = b.Digest()
		})
		return digest
	}
	first := run()
	for range 10 {
		equal(t, "digest", run(), first)
	}
}

func TestWatchResumesFromAVersion(t *testing.T) {
	inWorld(t, sim.Config{APIOnly: true}, func(b bench) {
		maps, a := kubernetes.NewForConfigOrDie(b.RESTConfig()).CoreV1().ConfigMaps("default"), newConfigMap("a")
		seen := func(opts metav1.ListOptions) (events string) {
			opts.TimeoutSeconds = new(int64(1))
			w, err := maps.Watch(ctx, opts)
			b.must(err)
			for e := range w.ResultChan() {
				obj := e.Object.(*corev1.ConfigMap)
				events += fmt.Sprint(e.Type, " ", obj.Name, obj.Annotations[metav1.InitialEventsAnnotationKey], ", ")
			}
			return events
		}
		b.create(a, newConfigMap("b"))
		b.delete(a)
		equal(b, "resumed", seen(metav1.ListOptions{ResourceVersion: a.ResourceVersion}), "ADDED b, DELETED a, ")
		equal(b, "as a list", seen(metav1.ListOptions{SendInitialEvents: new(true), AllowWatchBookmarks: true}), "ADDED b, "+string(watch.Bookmark)+" true, ")
		for i := range 200 {
			b.create(newConfigMap(fmt.Sprint("c", i)))
		}
		_, err := maps.Watch(ctx, metav1.ListOptions{ResourceVersion: a.ResourceVersion})
		b.refused(err, "410 Expired too old resource version")
	})
}

func TestRESTWorksWhileTheWorldIsWatched(t *testing.T) {
	inWorld(t, sim.Config{}, func(b bench) {
		pods := kubernetes.NewForConfigOrDie(b.RESTConfig()).CoreV1().Pods("default")
		b.create(newPod("a"))
		equal(b, "running", b.Await(time.Minute, func() bool {
			pod, err := pods.Get(ctx, "a", metav1.GetOptions{})
			return err == nil && pod.Status.Phase == corev1.PodRunning
		}), true)
		err := pods.GetLogs("a", new(corev1.PodLogOptions)).Do(ctx).Error()
		equal(b, fmt.Sprint(err, " is a refusal"), errors.Is(err, errors.ErrUnsupported), true)
	})
}

func TestStrictFieldValidation(t *testing.T) {
	withWidgets(t, sim.Config{APIOnly: true}, func(b bench) {
		for _, c := range []client.Client{b.Client(), b.restClient()} {
			err := c.Create(ctx, newWidget("a", "spec: {size: 1, typo: 1}"), client.FieldValidation(metav1.FieldValidationStrict))
			b.refused(err, `400 BadRequest unknown field "spec.typo"`)
		}
	})
}

func TestTables(t *testing.T) {
	withWidgets(t, sim.Config{}, func(b bench) {
		b.create(newStatefulSet("db", 1, "data"), newDeployment("web", 0), newJob("once"), newService("db"), newWidget("a", "spec: {size: 3}"))
		b.Advance(10 * time.Minute)
		api := kubernetes.NewForConfigOrDie(b.RESTConfig()).CoreV1().RESTClient()
		for path, want := range map[string]string{
			"api/v1/pods":                   "Name=db-0 Ready=1/1 Status=Running Restarts=0 Age=10m",
			"api/v1/nodes/node-0":           "Name=node-0 Status=Ready Roles=<none> Age=10m",
			"api/v1/persistentvolumeclaims": "Capacity=2Gi Access Modes=RWO StorageClass=standard",
			"api/v1/persistentvolumes":      "Status=Bound Claim=default/data-db-0",
			"api/v1/services":               "Port(s)=80/TCP",
			"api/v1/events":                 "Type=Normal",
			"apis/apps/v1/statefulsets":     "Name=db Ready=1/1",
			"apis/apps/v1/deployments":      "Name=web Ready=0/0 Up-to-date=0",
			"apis/batch/v1/jobs":            "Status=Complete Completions=1/1",
			"apis/example.com/v1/widgets":   "Name=a Size=3 Age=10m",
		} {
			var table metav1.Table
			body, err := api.Get().AbsPath(path).SetHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io").DoRaw(ctx)
			b.must(errors.Join(err, json.Unmarshal(body, &table)))
			var row []string
			for i, column := range table.ColumnDefinitions {
				row = append(row, fmt.Sprint(column.Name, "=", table.Rows[0].Cells[i]))
			}
			b.contains(strings.Join(row, " "), want)
		}
	})
}
