// The manager of Caches.
package main

import (
	"errors"
	"flag"
	"log"

	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/driftsim/driftsim/examples/ownoperator"
	cachev1 "github.com/driftsim/driftsim/examples/ownoperator/api/v1"
)

func main() {
	elect := flag.Bool("leader-elect", false, "work only while it holds a lease")
	flag.Parse()
	ctrl.SetLogger(klog.Background())
	if err := run(*elect); err != nil {
		log.Fatal(err)
	}
}

func run(elect bool) error {
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{LeaderElection: elect, LeaderElectionID: "cache.example.com"})
	if err := errors.Join(err, cachev1.AddToScheme(scheme.Scheme)); err != nil {
		return err
	}
	if err := (&ownoperator.CacheReconciler{Client: mgr.GetClient(), Scheme: mgr.GetScheme()}).SetupWithManager(mgr); err != nil {
		return err
	}
	return mgr.Start(ctrl.SetupSignalHandler())
}
