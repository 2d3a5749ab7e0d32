package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/examples/internal/controlplane"
	"github.com/driftsim/driftsim/examples/internal/mysqld"
	"github.com/driftsim/driftsim/model"
)

// live is a real control plane, whose pods are real MySQL servers.
type live struct {
	t      *testing.T
	client client.WithWatch

	mu           sync.Mutex
	servers      map[string]*mysqld.Server
	attempts     int
	acknowledged []string
}

func host(pod string) string { return engines.Host(newCluster(), "mysql", pod) }

func (l *live) Client() client.WithWatch { return l.client }
func (l *live) Context() context.Context { return l.t.Context() }

func (l *live) await(what string, done func() bool) {
	l.t.Helper()
	if wait.PollUntilContextTimeout(l.Context(), 500*time.Millisecond, 5*time.Minute, true, func(context.Context) (bool, error) { return done(), nil }) != nil {
		l.t.Fatalf("still waiting for %s: %s", what, operatorUser{l, l.t}.account())
	}
}

func (l *live) password() (string, error) {
	secret := &corev1.Secret{ObjectMeta: named("db-account-root")}
	err := l.client.Get(l.Context(), client.ObjectKeyFromObject(secret), secret)
	return string(secret.Data["password"]), err
}

// runPod is one life of a pod's container.
func (l *live) runPod(ctx context.Context, pod *controlplane.Pod) {
	password, err := l.password()
	var server *mysqld.Server
	if err == nil {
		server, err = mysqld.Start(pod.Disks[engines.DataVolume], host(pod.Name), password, pod.Spec.Containers[0])
	}
	if err != nil {
		l.t.Errorf("start %s: %v", pod.Name, err)
		return
	}
	l.mu.Lock()
	l.servers[pod.Name] = server
	l.mu.Unlock()
	if err = server.Ready(ctx); err != nil {
		l.t.Logf("%s: %v", pod.Name, err)
	}
	pod.SetReady(err == nil)
	select {
	case <-server.Exited:
	case <-ctx.Done():
		if l.Context().Err() != nil {
			server.Kill()
		} else if server.Terminate(time.Duration(*pod.Spec.TerminationGracePeriodSeconds) * time.Second) {
			l.t.Errorf("%s did not stop on SIGTERM:\n%s", pod.Name, mysqld.Log(pod.Disks[engines.DataVolume]))
		}
	}
}

func (l *live) kill(pod string) {
	l.mu.Lock()
	server := l.servers[pod]
	l.mu.Unlock()
	server.Kill()
}

func (l *live) ask(pod, statement string) ([]map[string]string, error) {
	password, err := l.password()
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("mysql", "root:"+password+"@tcp("+host(pod)+":3306)/?readTimeout=1m")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return mysqld.Query(db, statement)
}

// askService goes by the selector of the cluster's Service, as kube-proxy would.
func (l *live) askService(statement string) ([]map[string]string, error) {
	service := &corev1.Service{ObjectMeta: named("db-mysql")}
	var pods corev1.PodList
	if err := l.client.Get(l.Context(), client.ObjectKeyFromObject(service), service); err != nil {
		return nil, err
	}
	if err := l.client.List(l.Context(), &pods, client.MatchingLabels(service.Spec.Selector)); err != nil || len(pods.Items) != 1 {
		return nil, errors.Join(fmt.Errorf("the Service selects %d pods", len(pods.Items)), err)
	}
	return l.ask(pods.Items[0].Name, statement)
}

func (l *live) write() error {
	l.mu.Lock()
	l.attempts++
	id := fmt.Sprint(l.attempts)
	l.mu.Unlock()
	_, err := l.askService("INSERT INTO demo.replicated VALUES (" + id + ")")
	if err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.acknowledged = append(l.acknowledged, id)
	}
	return err
}

func (l *live) written() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.acknowledged)
}

func (l *live) read() model.Read {
	acknowledged := l.written()
	read := model.Read{Table: "demo.replicated", Written: len(acknowledged)}
	rows, err := l.askService("SELECT id FROM demo.replicated")
	if err != nil {
		read.Error = err.Error()
	}
	for _, row := range rows {
		if slices.Contains(acknowledged, row["id"]) {
			read.Rows++
		}
	}
	return read
}

// facts merges the rows of the answers, which is enough for those of one row or none.
func (l *live) facts(pod string, statements ...string) (map[string]string, error) {
	all := map[string]string{}
	for _, statement := range statements {
		rows, err := l.ask(pod, statement)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			maps.Copy(all, row)
		}
	}
	return all, nil
}
