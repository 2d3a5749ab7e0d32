// Operator runs the reconcile core against a real Kubernetes cluster, with all three engines. It links no simulator code.
package main

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.20.0 crd:maxDescLen=0 rbac:roleName=driftsim paths=.;../../model;../../reconcile output:dir=config

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/apecloudmysql"
	"github.com/driftsim/driftsim/engines/mysql"
	"github.com/driftsim/driftsim/engines/starrocks"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/reconcile"
)

// For leader election.
// +kubebuilder:rbac:namespace=driftsim-system,groups=coordination.k8s.io,resources=leases,verbs=get;create;update
// +kubebuilder:rbac:namespace=driftsim-system,groups="",resources=events,verbs=create;patch

const namespace = "driftsim-system"

func main() {
	probes := flag.String("probes", "127.0.0.1:8081", "the address of /healthz and /readyz")
	flag.Parse()
	ctrl.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)))
	if err := run(*probes); err != nil {
		fmt.Fprintln(os.Stderr, "operator:", err)
		os.Exit(1)
	}
}

func run(probes string) error {
	scheme, err := newScheme()
	if err != nil {
		return err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme: scheme, HealthProbeBindAddress: probes, Metrics: metrics.Options{BindAddress: "0"},
		LeaderElection: true, LeaderElectionID: "driftsim", LeaderElectionNamespace: namespace, LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return err
	}
	err = errors.Join(setUp(mgr, engines.Access{Exec: podExec(config)}), mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping))
	if err != nil {
		return err
	}
	return mgr.Start(ctrl.SetupSignalHandler())
}

func newScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	return scheme, errors.Join(clientgoscheme.AddToScheme(scheme), model.AddToScheme(scheme))
}

// setUp is the same in the simulator. Only the access differs.
func setUp(mgr ctrl.Manager, access engines.Access) error {
	core := &reconcile.Core{Engines: []engines.Definition{starrocks.Definition{}, mysql.Definition{}, apecloudmysql.Definition{}}, Access: access}
	return core.SetupWithManager(mgr)
}
