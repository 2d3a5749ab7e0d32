// Manager is the test operator as its users would run it, with the main that kubebuilder would give it.
package main

import (
	"flag"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/driftsim/driftsim/examples/internal/variants"
)

func main() {
	name := flag.String("variant", "plain", "which to be")
	elect := flag.Bool("leader-elect", false, "work only while it holds a lease")
	flag.Parse()
	ctrl.SetLogger(logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil)))
	if err := run(*name, *elect); err != nil {
		ctrl.Log.Error(err, "the manager has stopped")
		os.Exit(1)
	}
}

func run(name string, elect bool) error {
	variant, err := variants.Named(name)
	if err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Scheme: variants.Scheme(), HealthProbeBindAddress: ":8081", LeaderElection: elect, LeaderElectionID: "grid.example.com",
	})
	if err != nil {
		return err
	}
	if err := variant.SetUp(mgr); err != nil {
		return err
	}
	return mgr.Start(ctrl.SetupSignalHandler())
}
