package props_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/mysql"
	"github.com/driftsim/driftsim/engines/mysql/mysqlmodel"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/reconcile"
	"github.com/driftsim/driftsim/sim"
)

// hasty restarts a backend without asking about its tablets.
type hasty struct{ engines.Admin }

func (hasty) CheckStop(context.Context, *engines.Site, string) error { return nil }

var hurries = withAdmin(func(a engines.Admin) engines.Admin { return hasty{a} })

// timid refuses every scale-in.
type timid struct{ engines.Admin }

func (timid) MinSize(context.Context, *engines.Site, string) (int, string, error) {
	return 100, "one never knows", nil
}

type panicky struct{ engines.Admin }

func (panicky) Leave(context.Context, *engines.Site, string) error { panic("boom") }

// allFound starts each frontend with no helper.
type allFound struct{ engines.Definition }

func (e allFound) Container(c *model.Cluster, launch engines.Launch) corev1.Container {
	container := e.Definition.Container(c, launch)
	if i := slices.Index(container.Command, "--helper"); i >= 0 {
		container.Command = container.Command[:i]
	}
	return container
}

// unordered lets frontends be upgraded beside backends.
type unordered struct{ engines.Definition }

func (e unordered) Components(c *model.Cluster) ([]engines.Component, error) {
	components, err := e.Definition.Components(c)
	components[0].UpgradesAfter = ""
	return components, err
}

// tampering has edit change what the core creates and what it says in status.
func tampering[T client.Object](edit func(T)) flaw {
	return func(core *reconcile.Core) {
		core.Client = tamperer{core.Client, func(obj client.Object) {
			if obj, ok := obj.(T); ok {
				edit(obj)
			}
		}}
	}
}

type tamperer struct {
	client.Client
	edit func(client.Object)
}

func (t tamperer) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	t.edit(obj)
	return t.Client.Create(ctx, obj, opts...)
}

func (t tamperer) Status() client.SubResourceWriter { return statusTamperer{t.Client.Status(), t.edit} }

type statusTamperer struct {
	client.SubResourceWriter
	edit func(client.Object)
}

func (t statusTamperer) Update(ctx context.Context, obj client.Object, opts ...client.SubResourceUpdateOption) error {
	t.edit(obj)
	return t.SubResourceWriter.Update(ctx, obj, opts...)
}

// ends has requests end in a phase of its choosing.
func ends(phase model.OpsPhase) flaw {
	return tampering(func(r *model.OpsRequest) {
		if r.Status.Phase == model.OpsSucceed {
			r.Status.Phase, r.Status.Message = phase, "db-fe-1 was unwell"
		}
	})
}

// hushes cuts each message in a Cluster's status short of a cause.
func hushes(cause string) flaw {
	return tampering(func(c *model.Cluster) {
		c.Status.Conditions[0].Message, _, _ = strings.Cut(c.Status.Conditions[0].Message, cause)
		for _, component := range c.Status.Components {
			for i := range component.Instances {
				component.Instances[i].Message, _, _ = strings.Cut(component.Instances[i].Message, cause)
			}
		}
	})
}

// hoarder never deletes a claim, and hides those that the core would wait for.
type hoarder struct{ client.Client }

func (h hoarder) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	if claim, ok := obj.(*corev1.PersistentVolumeClaim); ok {
		claim = claim.DeepCopy()
		delete(claim.Labels, "app.kubernetes.io/managed-by")
		return h.Update(ctx, claim)
	}
	return h.Client.Delete(ctx, obj, opts...)
}

// In each case the flawed operator trips the invariant, and the sound one passes the same plan.
func TestInvariantsTrip(t *testing.T) {
	for _, tc := range []struct {
		invariant, message string
		flaw               flaw
		steps              []string
	}{
		{"membership", "db-fe-2 is gone from Kubernetes but still registered in StarRocks", forgets, []string{"scale-in fe 1"}},
		{"one-writer", "each acknowledge writes", func(c *reconcile.Core) { c.Engines[0] = allFound{c.Engines[0]} }, nil},
		{"one-writer", `is labelled kubeblocks.io/role=leader, but its role in StarRocks is "follower"`, tampering(func(pod *corev1.Pod) {
			if pod.Name == "db-fe-0" {
				pod.Labels[model.LabelRole] = "leader"
			}
		}), []string{"kill fe[leader]"}},
		{"durability", "the disk of data-db-be-0 was destroyed with the only current copy of tablet", forgets, []string{"rebuild be[0]"}},
		{"availability", "left the frontends' journal with 3 of its 6 members", forgets, []string{"scale-out fe 2", "rebuild fe[1]", "scale-in fe 2"}},
		{"availability", "of demo.replicated with 1 of its 3 members", hurries,
			[]string{"restart be next=5s", "write"}},
		{"truthful-status", "says Succeed, but db-be-0 was not restarted", tampering(func(r *model.OpsRequest) {
			if r.Status.Phase == model.OpsRunning {
				r.Status.Phase = model.OpsSucceed
			}
		}), []string{"restart be"}},
		{"truthful-status", "the cluster says Running, but", tampering(func(c *model.Cluster) {
			if c.Status.Phase == model.Updating {
				c.Status.Phase = model.Running
			}
		}), []string{"scale-out be 1"}},
		{"truthful-status", "db-be-2 is blocked (unschedulable), and the cluster says only", hushes("is Unschedulable"),
			[]string{"resize be 100 2Gi"}},
		{"convergence", "ended Failed without grounds", withAdmin(func(a engines.Admin) engines.Admin { return timid{a} }), []string{"scale-in fe 1"}},
		{"convergence", "ended Failed without grounds", ends(model.OpsFailed), []string{"scale-out be 1 next=1s", "crash fe[1]"}},
		{"convergence", "ended Aborted without grounds", ends(model.OpsAborted), []string{"restart fe next=1s", "scale-out be 1 force"}},
		{"convergence", "the drain of node-", tampering(func(b *policyv1.PodDisruptionBudget) { b.Spec.Selector.MatchLabels = nil }), []string{"drop-dns fe[1] held", "drain be[0] held"}},
		{"convergence", "outlives its cluster, under the policy Delete", func(c *reconcile.Core) { c.Client = hoarder{c.Client} }, []string{"delete Delete"}},
		{"truthful-status", "db-be-0 is blocked (stick-volume)", hushes("waits for its volumes"), []string{"hang fe[1] held", "stick-volume be[0] held", "kill be[0]"}},
		{"convergence", "panicked: panic: boom", withAdmin(func(a engines.Admin) engines.Admin { return panicky{a} }), []string{"scale-in fe 1"}},
		{"convergence", `is still "Running"`, tampering(func(r *model.OpsRequest) {
			if r.Status.Phase == model.OpsSucceed {
				r.Status.Phase, r.Status.CompletionTime, r.Status.Conditions = model.OpsRunning, nil, nil
			}
		}), []string{"restart be"}},
		{"convergence", "claim data-db-fe-2 is an orphan", func(c *reconcile.Core) { c.Client = hoarder{c.Client} }, []string{"scale-in fe 1"}},
		{"availability", "db-fe-2 runs 3.3.1 while db-be-0 runs 3.3.0", func(c *reconcile.Core) { c.Engines[0] = unordered{c.Engines[0]} }, []string{"upgrade"}},
		{"truthful-status", "db-be-0 runs 3.3.0, not 3.3.1", tampering(func(pod *corev1.Pod) { pod.Spec.Containers[0].Image = "starrocks:3.3.0" }), []string{"upgrade"}},
		{"truthful-status", "db-be-0 does not run with a = b", tampering(func(c *corev1.ConfigMap) { c.Data = nil }), []string{"reconfigure be a=b"}},
		{"truthful-status", "there is no Service db-fe-public like", tampering(func(s *corev1.Service) { s.Spec.Type = corev1.ServiceTypeClusterIP }), []string{"expose fe"}},
		{"truthful-status", "says Cancelled, but component be has not got its old size back", tampering(func(r *model.OpsRequest) {
			if r.Status.Previous = nil; r.Spec.Cancel {
				r.Status.Phase = model.OpsCancelled
			}
		}), []string{"scale-out be 1 next=1s", "cancel"}},
		{"convergence", "though nobody cancelled it", ends(model.OpsCancelled), []string{"restart be"}},
	} {
		t.Run(tc.invariant, func(t *testing.T) {
			t.Parallel()
			flawed := run(t, scenario(tc.flaw), tc.steps...)
			if !slices.ContainsFunc(flawed.Violations, func(v props.Violation) bool {
				return v.Invariant == tc.invariant && strings.Contains(v.Message, tc.message)
			}) {
				t.Errorf("want %q:\n%s\n%v", tc.message, flawed.Timeline(), flawed)
			}
			sound := run(t, scenario(nil), tc.steps...)
			if !sound.Passed() || sound.Counts["check "+tc.invariant] == 0 {
				t.Errorf("the sound operator, with %v:\n%v", sound.Counts, sound)
			}
			for what := range sound.Counts {
				if strings.HasPrefix(what, "excuse") && !strings.Contains(tc.message, "is blocked") {
					t.Errorf("%s, in a run with no such fault", what)
				}
			}
		})
	}
}

// idle never repairs a database that it has once seen working.
type idle struct{ engines.Admin }

func (a idle) Repair(ctx context.Context, site *engines.Site) error {
	if site.Cluster.Status.ClusterID == "" {
		return a.Admin.Repair(ctx, site)
	}
	return nil
}

func TestOperatorThatNeverFailsOverIsFound(t *testing.T) {
	s := scenario(func(core *reconcile.Core) {
		core.Engines[0] = wrappedEngine{mysql.Definition{}, func(a engines.Admin) engines.Admin { return idle{a} }}
	})
	s.World.Engines[0] = mysqlmodel.New
	s.Cluster.Spec.Definition, s.Cluster.Spec.Components = "mysql", s.Cluster.Spec.Components[:1]
	contains(t, run(t, s, "stop-node fe[leader] held").String(), "availability broke", "no member took writes for 5m", "though 2 of the 3")
}

func TestTroubleInOneComponentExcusesNoOther(t *testing.T) {
	result := run(t, scenario(tampering(func(pod *corev1.Pod) {
		if pod.Name == "db-fe-3" {
			pod.Spec.Containers[0].Command = nil
		}
	})), "isolate be[0] held", "scale-out fe 1 force")
	contains(t, result.Timeline(), "convergence is broken")
	if result.Counts["excuse convergence by isolate"] > 0 {
		t.Error(result.Counts)
	}
}

// In each case something looks wrong, and it is not the operator's doing.
func TestInvariantsRightlyHold(t *testing.T) {
	for _, tc := range []struct {
		name      string
		frontends int32
		steps     []string
		counted   string
	}{
		{"membership: a missing member whose cause is in status", 3, []string{"resize be 100 2Gi"}, "excuse membership by unschedulable"},
		{"membership: dead members of a stopped component", 3, []string{"stop be"}, "check membership"},
		{"one-writer: a failover", 3, []string{"crash fe[leader]", "idle 10s", "write"}, "step write"},
		{"durability: a copy that is offline but on its disk", 3, []string{"kill be[0]", "stop *"}, "check durability"},
		{"availability: a pair cannot restart without an outage", 2, []string{"restart fe"}, "check availability"},
		{"availability: faults alone take the quorum", 3, []string{"kill fe[0]", "crash fe[1]"}, "step crash"},
		{"truthful-status: a fault too recent to be seen", 3, []string{"isolate be[0] 1m", "start *"}, "excuse truthful-status by isolate"},
		{"convergence: a fault of many hours", 3, []string{"stop-operator 5h", "kill be[0]"}, "check convergence"},
		{"convergence: a cache that lags past the operator's patience", 3, []string{"freeze-cache PersistentVolumeClaim 11m", "expand be 1"}, "request Succeed"},
		{"convergence: a forced switchover during an election", 3,
			[]string{"crash fe[leader]", "idle 1s", `request {"type":"Switchover","components":[{"name":"fe"}]} force`}, "request Succeed"},
		{"convergence: a blocked pod that is replaced as a request begins", 3, []string{"resize be 100 2Gi", "kill be[2]", "start *"}, "request Failed"},
		{"durability: a disk that a fault emptied", 3, []string{"empty-disk be[0]"}, "excuse convergence by empty-disk"},
		{"membership: a member that is cut off", 3, []string{"isolate fe[leader] held"}, "excuse membership by isolate"},
		{"convergence: an edit that would lose data", 3, []string{"edit be replicas=1"}, "refused spec"},
		{"convergence: a request that an edit undid", 3, []string{"scale-out be 1 next=1s", "revert"}, "request Aborted"},
		{"convergence: a refusal with grounds", 3, []string{"scale-in be 1"}, "request Failed"},
		{"convergence: a request that a later one undid", 3, []string{"scale-out be 1 next=1s", "stop * force"}, "request Aborted"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			s := scenario(nil)
			counted := 0
			for seed := range uint64(8) { // some cases rest on a race
				result, err := props.Run(s, props.Plan{Seed: seed, Cluster: newCluster(tc.frontends, 3), Steps: steps(t, tc.steps...)})
				if err != nil || !result.Passed() {
					t.Fatal(result, err)
				}
				counted += result.Counts[tc.counted]
			}
			if counted == 0 {
				t.Errorf("no run counted %q", tc.counted)
			}
		})
	}
}

func TestClusterThatStartsStoppedGetsItsDataLater(t *testing.T) {
	s := scenario(forgets)
	s.Cluster.Spec.Components[0].Stop, s.Cluster.Spec.Components[1].Stop = true, true
	if result := run(t, s, "start be", "start *", "rebuild be[0]"); result.Invariants()[0] != "durability" {
		t.Fatal(result)
	}
}

func TestEnvironmentMayReferToASecret(t *testing.T) {
	s := scenario(nil)
	ref := &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: "s3"}, Key: "key"}
	s.Cluster.Spec.Components[1].Env = []corev1.EnvVar{{Name: "KEY", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: ref}}}
	if result := run(t, s); !result.Passed() {
		t.Fatal(result)
	}
}

func TestClusterThatDoesNotFitIsInconclusive(t *testing.T) {
	s := scenario(nil)
	s.World.Nodes = []sim.Node{}
	if result := run(t, s, "write"); result.Passed() || !strings.Contains(result.Inconclusive, "does not fit the nodes") {
		t.Fatal(result)
	}
}
