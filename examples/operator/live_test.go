package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/driftsim/driftsim/examples/internal/controlplane"
	"github.com/driftsim/driftsim/examples/internal/mysqld"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

var record = flag.Bool("record", false, "write the real snapshots to testdata")

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	mysqld.Main(m, []string{host("db-mysql-0"), host("db-mysql-1"), host("db-mysql-2")})
}

func TestOnARealControlPlaneWithRealMySQL(t *testing.T) {
	mysqld.Need(t)
	plane := controlplane.Start(t)
	l := install(t, plane)
	u := operatorUser{l, t}

	binary := filepath.Join(t.TempDir(), "operator")
	if output, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	kubeconfig := controlplane.Kubeconfig(t, plane.ServiceAccount(t, namespace, "driftsim"))
	first := l.startOperator(binary, kubeconfig)
	l.await("a leader", func() bool { return l.leader() != "" })
	l.startOperator(binary, kubeconfig)

	// The second process takes all steps but the first.
	stages := play(t, l, sync.OnceFunc(func() {
		old := l.leader()
		check(t, first.Signal(syscall.SIGTERM))
		l.await("another leader", func() bool { return l.leader() != "" && l.leader() != old })
	}))
	if diff := cmp.Diff(stages, simulate(t, 0)); diff != "" {
		t.Errorf("-real +simulated:\n%s", diff)
	}
	if *record {
		text, err := yaml.Marshal(stages)
		check(t, errors.Join(err, os.WriteFile(recording, text, 0o644)))
	}

	l.killUnderLoad()

	cluster := u.cluster()
	check(t, l.client.Delete(t.Context(), cluster))
	l.await("the deletion", func() bool {
		return apierrors.IsNotFound(l.client.Get(t.Context(), client.ObjectKeyFromObject(cluster), cluster))
	})
}

// killUnderLoad comes after the comparison, since timing decides whether the old primary is left with a write of its own.
func (l *live) killUnderLoad() {
	u := operatorUser{l, l.t}
	ctx, stop := context.WithCancel(l.Context())
	var writers sync.WaitGroup
	defer writers.Wait()
	defer stop()
	for range 3 {
		writers.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
				if l.write() != nil {
					time.Sleep(time.Second)
				}
			}
		})
	}
	moreWrites := func() {
		before := len(l.written())
		l.await("writes", func() bool { return len(l.written()) > before+20 })
	}
	moreWrites()
	u.killPrimary()
	u.awaitRunning()
	moreWrites()
	read := l.read()
	if l.t.Logf("after a kill under load: %+v", read); !read.OK() {
		l.t.Error("acknowledged rows are missing")
	}
}

func install(t *testing.T, plane *controlplane.Plane) *live {
	scheme, err := newScheme()
	check(t, err)
	l := &live{t: t, servers: map[string]*mysqld.Server{}}
	l.client, err = client.NewWithWatch(plane.Config, client.Options{Scheme: scheme})
	check(t, err)
	files, _ := filepath.Glob("config/*.yaml")
	for _, file := range files {
		l.create(file)
	}
	l.create("deployment.yaml", client.DryRunAll)
	l.await("the CRDs", func() bool {
		return errors.Join(l.client.List(t.Context(), &model.ClusterList{}), l.client.List(t.Context(), &model.OpsRequestList{})) == nil
	})
	plane.StartControllers(t)
	plane.StartNodes(t, l.runPod)
	class := sim.StorageClass("standard")
	class.Annotations = map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}
	check(t, errors.Join(l.client.Create(t.Context(), class), l.client.Create(t.Context(), node.Object())))
	return l
}

func (l *live) create(file string, options ...client.CreateOption) {
	text, err := os.ReadFile(file)
	check(l.t, err)
	for documents := utilyaml.NewYAMLToJSONDecoder(bytes.NewReader(text)); ; {
		var obj unstructured.Unstructured
		if err = documents.Decode(&obj); errors.Is(err, io.EOF) {
			return
		}
		check(l.t, errors.Join(err, l.client.Create(l.Context(), &obj, append(options, client.FieldValidation("Strict"))...)))
	}
}

// startOperator waits for both probes to pass. The test fails if the operator is ever denied a call.
func (l *live) startOperator(binary, kubeconfig string) *os.Process {
	probes := "127.0.0.1:" + controlplane.FreePort(l.t)
	var log bytes.Buffer
	cmd := controlplane.Command(l.Context(), binary, "-kubeconfig", kubeconfig, "-probes", probes)
	cmd.Stderr = &log
	check(l.t, cmd.Start())
	l.t.Cleanup(func() {
		_ = cmd.Wait() // the end of the test kills it
		if l.t.Failed() || bytes.Contains(log.Bytes(), []byte("forbidden")) {
			l.t.Errorf("the operator's log:\n%s", &log)
		}
	})
	for _, path := range []string{"/healthz", "/readyz"} {
		l.await(path, func() bool {
			response, err := http.Get("http://" + probes + path)
			return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
		})
	}
	return cmd.Process
}

func (l *live) leader() string {
	var lease coordinationv1.Lease
	check(l.t, client.IgnoreNotFound(l.client.Get(l.Context(), client.ObjectKey{Namespace: namespace, Name: "driftsim"}, &lease)))
	return ptr.Deref(lease.Spec.HolderIdentity, "")
}
