package main

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
)

// Snapshot asks the API server and each MySQL server for what the simulator knows.
func (l *live) Snapshot() (s model.Snapshot) {
	var nodes corev1.NodeList
	var claims corev1.PersistentVolumeClaimList
	var attachments storagev1.VolumeAttachmentList
	var pods corev1.PodList
	for _, list := range []client.ObjectList{&nodes, &claims, &attachments, &pods} {
		check(l.t, l.client.List(l.Context(), list))
	}
	for _, n := range nodes.Items {
		s.Nodes = append(s.Nodes, model.Node{
			Name: n.Name, Zone: n.Labels[corev1.LabelTopologyZone], Unschedulable: n.Spec.Unschedulable,
			Ready: slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool {
				return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
			}),
		})
	}
	for _, claim := range claims.Items {
		v := model.Volume{Namespace: claim.Namespace, Claim: claim.Name, Status: string(claim.Status.Phase), Size: claim.Status.Capacity.Storage().String()}
		for _, a := range attachments.Items {
			if a.Status.Attached && *a.Spec.Source.PersistentVolumeName == claim.Spec.VolumeName {
				v.Node = a.Spec.NodeName
			}
		}
		s.Volumes = append(s.Volumes, v)
	}
	for _, pod := range pods.Items {
		row := model.Pod{Namespace: pod.Namespace, Name: pod.Name, Node: pod.Spec.NodeName, Status: string(pod.Status.Phase), Role: pod.Labels[model.LabelRole]}
		for _, c := range pod.Status.ContainerStatuses {
			if row.Containers, row.Restarts = row.Containers+1, row.Restarts+int(c.RestartCount); c.Ready {
				row.Ready++
			}
		}
		s.Pods = append(s.Pods, row)
	}
	s.Databases = []model.Database{l.database(s.Pods)}
	return s
}

func (l *live) database(pods []model.Pod) model.Database {
	d := model.Database{Namespace: "default", Name: "db", Engine: "MySQL"}
	log := model.Group{Name: "the binary log", Quorum: 1}
	for _, pod := range pods {
		is, err := l.facts(pod.Name, "SELECT @@version, @@read_only, @@rpl_semi_sync_source_enabled waits, @@rpl_semi_sync_replica_enabled acknowledges",
			"SHOW REPLICA STATUS", "SHOW GLOBAL STATUS LIKE 'Rpl_semi_sync_source_clients'")
		if err != nil {
			continue // it does not run
		}
		m := model.Member{Pod: pod.Name, Role: "secondary", Running: true, Version: is["@@version"]}
		if is["@@read_only"] == "0" {
			m.Role, m.Registered, m.Alive, m.Writable = "primary", true, true, is["waits"] == "0" || is["Value"] != "0"
			if is["waits"] == "1" {
				log.Quorum = 2
			}
		} else {
			m.Registered, m.Alive = is["Source_Host"] != "", is["Replica_IO_Running"] == "Yes" && is["Replica_SQL_Running"] == "Yes"
		}
		if d.Members = append(d.Members, m); is["acknowledges"] == "1" {
			log.Members, log.Up = append(log.Members, pod.Name), append(log.Up, pod.Name)
		}
	}
	read := l.read()
	log.Lost = read.Error == "" && read.Rows < read.Written
	d.Groups = []model.Group{log}
	return d
}
