// Specimen is the operator that the tests of lockstep run. It answers each ConfigMap
// with a Secret, which holds the outcome of what the ConfigMap's "do" asks for.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func main() {
	elect := flag.Bool("leader-elect", false, "work only while it holds a lease")
	lease := flag.Duration("lease", 15*time.Second, "how long that lasts")
	recovers := flag.Bool("recover", true, "go on after a panic in a reconcile")
	hooks := flag.Bool("webhooks", false, "serve them")
	lists := flag.Bool("list-pods", false, "do so as it starts")
	flag.Parse()
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{LeaderElection: *elect, LeaderElectionID: "specimen", LeaseDuration: lease})
	if err != nil {
		log.Fatal(err)
	}
	if *lists {
		if err := mgr.GetAPIReader().List(context.Background(), new(corev1.PodList)); err != nil {
			log.Fatal(err)
		}
	}
	if *hooks {
		addWebhooks(mgr.GetWebhookServer())
	}
	err = ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).WithOptions(controller.Options{RecoverPanic: recovers}).
		Complete(reconcile.AsReconciler[*corev1.ConfigMap](mgr.GetClient(), answerer{mgr.GetClient()}))
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(mgr.Start(ctrl.SetupSignalHandler()))
}

type answerer struct{ client.Client }

func (a answerer) Reconcile(ctx context.Context, question *corev1.ConfigMap) (ctrl.Result, error) {
	if question.Data["do"] == "fail" {
		return ctrl.Result{}, errors.New(question.Data["with"])
	}
	answer := deeds[question.Data["do"]](question.Data["with"])
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: question.Namespace, Name: question.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, a.Client, secret, func() error {
		secret.Data = map[string][]byte{"answer": []byte(answer)}
		return nil
	})
	return ctrl.Result{}, err
}
