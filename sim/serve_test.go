package sim_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/driftsim/driftsim/sim"
)

func (b bench) serve(opts sim.ServeOptions) (*sim.Server, *rest.Config) {
	server, err := b.Serve(opts)
	b.must(err)
	config, err := clientcmd.BuildConfigFromFlags("", server.Kubeconfig())
	b.must(err)
	config.QPS = -1
	return server, config
}

func TestServedWorldNeedsItsToken(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	inWorld(t, sim.Config{APIOnly: true}, func(b bench) {
		server, config := b.serve(sim.ServeOptions{Kubeconfig: path})
		info, err := os.Stat(path)
		b.must(err)
		equal(b, "mode", info.Mode().Perm(), 0o600)
		b.contains(config.Host, "https://127.0.0.1:")
		_, err = b.Serve(sim.ServeOptions{})
		b.contains(fmt.Sprint(err), "served already")
		server.While(func() {
			api := kubernetes.NewForConfigOrDie(config)
			for _, config.BearerToken = range []string{"", "wrong"} {
				_, err := kubernetes.NewForConfigOrDie(config).CoreV1().Pods("").List(ctx, metav1.ListOptions{})
				b.refused(err, "401 Unauthorized Unauthorized")
			}
			_, err := api.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
			b.must(err)
		})
	})
	_, err := os.Stat(path)
	equal(t, "the kubeconfig went with the world", errors.Is(err, os.ErrNotExist), true)
}

func TestServeOverwritesNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	inWorld(t, sim.Config{APIOnly: true}, func(b bench) {
		b.must(os.WriteFile(path, []byte("mine"), 0o600))
		_, err := b.Serve(sim.ServeOptions{Kubeconfig: path})
		equal(b, "refused", errors.Is(err, os.ErrExist), true)
	})
}

func TestHeldWorldMovesOnlyAfterAWrite(t *testing.T) {
	ended, end := context.WithCancel(ctx)
	end()
	inWorld(t, sim.Config{}, func(b bench) {
		service := newService("db")
		service.Spec.Selector = map[string]string{"app": "db"}
		b.create(newStatefulSet("db", 1), service)
		b.Advance(time.Second)
		server, config := b.serve(sim.ServeOptions{})
		var first *corev1.Pod
		server.While(func() {
			var err error
			first, err = kubernetes.NewForConfigOrDie(config).CoreV1().Pods("default").Get(ctx, "db-0", metav1.GetOptions{})
			b.must(err)
			_, err = kubernetes.NewForConfigOrDie(config).CoreV1().Endpoints("default").Get(ctx, "db", metav1.GetOptions{})
			b.must(err)
		})
		server.Hold(ended)
		equal(b, "time after a read", b.Elapsed(), time.Second)

		server.While(func() {
			b.must(kubernetes.NewForConfigOrDie(config).CoreV1().Pods("default").Delete(ctx, "db-0", metav1.DeleteOptions{}))
		})
		second := newPod("db-0")
		equal(b, "replaced", b.exists(second) && second.UID != first.UID && second.Status.Phase == corev1.PodRunning, true)
	})
}

func TestServedInformerSyncsFromOneStream(t *testing.T) {
	inWorld(t, sim.Config{}, func(b bench) {
		server, config := b.serve(sim.ServeOptions{})
		server.While(func() {
			ctx, stop := context.WithTimeout(ctx, time.Minute)
			defer stop()
			informer := informers.NewSharedInformerFactory(kubernetes.NewForConfigOrDie(config), 0).Core().V1().Nodes().Informer()
			go informer.RunWithContext(ctx)
			equal(b, "synced", cache.WaitForCacheSync(ctx.Done(), informer.HasSynced), true)
			equal(b, "nodes", len(informer.GetStore().List()), 6)
		})
	})
}

func TestAServedOperatorThatNeverPausesSpins(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes ten thousand real requests")
	}
	stopped := make(chan struct{})
	err := sim.Run(sim.Config{APIOnly: true}, func(w *sim.World) error {
		server, config := bench{w, t}.serve(sim.ServeOptions{Operator: true, Quiet: 10 * time.Second})
		server.While(func() {
			go func() {
				defer close(stopped)
				api := kubernetes.NewForConfigOrDie(config).CoreV1().RESTClient()
				for err := error(nil); err == nil; {
					_, err = api.Get().AbsPath("version").MaxRetries(0).DoRaw(ctx)
				}
			}()
		})
		return w.Settle()
	})
	<-stopped
	equal(t, fmt.Sprint(err, " is a spin"), errors.Is(err, sim.ErrSpin), true)
}

// echo is an operator that answers each new Secret with a ConfigMap, and takes real time over it.
func echo(ctx context.Context, config *rest.Config, watching chan<- struct{}) error {
	core := kubernetes.NewForConfigOrDie(config).CoreV1()
	secrets, err := core.Secrets("default").Watch(ctx, metav1.ListOptions{})
	if close(watching); err != nil {
		return err
	}
	for e := range secrets.ResultChan() {
		if secret, ok := e.Object.(*corev1.Secret); ok {
			time.Sleep(20 * time.Millisecond)
			if _, err := core.ConfigMaps("default").Create(ctx, newConfigMap(secret.Name), metav1.CreateOptions{}); err != nil {
				return err
			}
		}
	}
	return nil
}

func TestTimeWaitsForAServedOperator(t *testing.T) {
	watching, stopped := make(chan struct{}), make(chan error, 1)
	inWorld(t, sim.Config{APIOnly: true}, func(b bench) {
		server, config := b.serve(sim.ServeOptions{Operator: true, Quiet: 500 * time.Millisecond})
		server.While(func() {
			go func() { stopped <- echo(ctx, config, watching) }()
			<-watching
		})
		var trace []string
		b.Observe(func(e sim.Entry) { trace = append(trace, fmt.Sprint(e.At, " ", e, " ", e.ByOperator())) })
		b.Advance(time.Hour)
		b.create(&corev1.Secret{ObjectMeta: named("a")})
		b.settle()
		equal(b, "trace", fmt.Sprint(trace), "[1h0m0s user: create Secret/a false 1h0m0s operator/external: create ConfigMap/a true]")
	})
	equal(t, "the operator's end", <-stopped, nil)
}
