package kubeblocks

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/driftsim/driftsim/model"
)

// An entry is one component's part of a payload.
type entry interface {
	convert(path string) (model.ComponentOps, error)
}

type target struct {
	ComponentName string `json:"componentName"`
}

func (t target) convert(string) (model.ComponentOps, error) {
	return model.ComponentOps{Name: t.ComponentName}, nil
}

type horizontal struct {
	ComponentName string `json:"componentName"`
	Replicas      *int32 `json:"replicas"`
	ScaleOut      *struct {
		ReplicaChanges           int32    `json:"replicaChanges"`
		OfflineInstancesToOnline []string `json:"offlineInstancesToOnline"`
	} `json:"scaleOut"`
	ScaleIn *struct {
		ReplicaChanges           int32    `json:"replicaChanges"`
		OnlineInstancesToOffline []string `json:"onlineInstancesToOffline"`
	} `json:"scaleIn"`
}

func (h horizontal) convert(string) (model.ComponentOps, error) {
	ops := model.ComponentOps{Name: h.ComponentName, Replicas: h.Replicas}
	if out := h.ScaleOut; out != nil {
		ops.ScaleOut = &model.Scale{By: out.ReplicaChanges, Instances: out.OfflineInstancesToOnline}
	}
	if in := h.ScaleIn; in != nil {
		ops.ScaleIn = &model.Scale{By: in.ReplicaChanges, Instances: in.OnlineInstancesToOffline}
	}
	return ops, nil
}

type vertical struct {
	ComponentName string `json:"componentName"`
	resources
}

func (v vertical) convert(string) (model.ComponentOps, error) {
	return model.ComponentOps{Name: v.ComponentName, Resources: v.resources.convert()}, nil
}

type rebuild struct {
	ComponentName string `json:"componentName"`
	InPlace       bool   `json:"inPlace"`
	Instances     []struct {
		Name string `json:"name"`
	} `json:"instances"`
}

func (r rebuild) convert(string) (model.ComponentOps, error) {
	ops := model.ComponentOps{Name: r.ComponentName, InPlace: r.InPlace}
	for _, instance := range r.Instances {
		ops.Instances = append(ops.Instances, instance.Name)
	}
	return ops, nil
}

type switchover struct {
	ComponentName string `json:"componentName"`
	InstanceName  string `json:"instanceName"`
	CandidateName string `json:"candidateName"`
	older         bool
}

// convert minds that instanceName is the pod to promote up to 0.9, and the pod to demote in 1.0.
func (s switchover) convert(path string) (model.ComponentOps, error) {
	switch {
	case s.InstanceName == "":
		return model.ComponentOps{}, fmt.Errorf("%s.instanceName: required", path)
	case !s.older:
		return model.ComponentOps{Name: s.ComponentName, From: s.InstanceName, To: s.CandidateName}, nil
	case s.CandidateName != "":
		return model.ComponentOps{}, fmt.Errorf("%s.candidateName: needs apiVersion operations.kubeblocks.io/v1alpha1", path)
	}
	return model.ComponentOps{Name: s.ComponentName, To: strings.TrimPrefix(s.InstanceName, "*")}, nil
}

type expansion struct {
	ComponentName        string `json:"componentName"`
	VolumeClaimTemplates []struct {
		Name    corev1.ResourceName `json:"name"`
		Storage resource.Quantity   `json:"storage"`
	} `json:"volumeClaimTemplates"`
}

func (e expansion) convert(path string) (model.ComponentOps, error) {
	ops := model.ComponentOps{Name: e.ComponentName, Volumes: corev1.ResourceList{}}
	for i, template := range e.VolumeClaimTemplates {
		if _, twice := ops.Volumes[template.Name]; twice {
			return ops, fmt.Errorf("%s.volumeClaimTemplates[%d].name: %q is there twice", path, i, template.Name)
		}
		ops.Volumes[template.Name] = template.Storage
	}
	return ops, nil
}

type upgrade struct {
	ComponentName  string `json:"componentName"`
	ServiceVersion string `json:"serviceVersion"`
}

func (u upgrade) convert(string) (model.ComponentOps, error) {
	return model.ComponentOps{Name: u.ComponentName, Version: u.ServiceVersion}, nil
}

type parameter struct {
	Key   string `json:"key"`
	Value string `json:"value"` // null removes the parameter, as the empty text does in the model
}

// reconfigure has its parameters by file up to 0.9, and in one list in 1.0.
type reconfigure struct {
	ComponentName  string      `json:"componentName"`
	Parameters     []parameter `json:"parameters"`
	Configurations []struct {
		Keys []struct {
			File       string      `json:"key"`
			Parameters []parameter `json:"parameters"`
		} `json:"keys"`
	} `json:"configurations"`
}

func (r reconfigure) convert(path string) (model.ComponentOps, error) {
	ops, all := model.ComponentOps{Name: r.ComponentName, Parameters: map[string]string{}}, r.Parameters
	for i, configuration := range r.Configurations {
		for k, key := range configuration.Keys {
			if !slices.Contains([]string{"my.cnf", "fe.conf", "be.conf", "cn.conf"}, key.File) {
				return ops, notModelled(fmt.Sprintf("%s.configurations[%d].keys[%d].key", path, i, k), fmt.Sprintf("the file %q, which is not a database's own", key.File))
			}
			all = append(all, key.Parameters...)
		}
	}
	for _, p := range all {
		if earlier, twice := ops.Parameters[p.Key]; twice && earlier != p.Value {
			return ops, fmt.Errorf("%s: the parameter %q has two values", path, p.Key)
		}
		ops.Parameters[p.Key] = p.Value
	}
	return ops, nil
}

type expose struct {
	ComponentName string `json:"componentName"`
	Switch        string `json:"switch"`
	Services      []struct {
		Name         string             `json:"name"`
		ServiceType  corev1.ServiceType `json:"serviceType"`
		RoleSelector string             `json:"roleSelector"`
		Annotations  map[string]string  `json:"annotations"`
	} `json:"services"`
}

func (e expose) convert(path string) (model.ComponentOps, error) {
	ops := model.ComponentOps{Name: e.ComponentName, Disable: e.Switch == "Disable"}
	if !ops.Disable && e.Switch != "Enable" {
		return ops, fmt.Errorf("%s.switch: got %q, want Enable or Disable", path, e.Switch)
	}
	for _, s := range e.Services {
		ops.Services = append(ops.Services, model.ServiceSpec{Name: s.Name, Type: s.ServiceType, Role: s.RoleSelector, Annotations: s.Annotations})
	}
	return ops, nil
}
