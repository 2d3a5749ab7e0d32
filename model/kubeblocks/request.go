package kubeblocks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
)

// request is the union of the OpsRequests of KubeBlocks 0.8, 0.9 and 1.0.
type request struct {
	APIVersion string   `json:"apiVersion"`
	Metadata   metadata `json:"metadata"`
	Spec       struct {
		Type                        model.OpsType `json:"type"`
		ClusterRef                  string        `json:"clusterRef"`
		ClusterName                 string        `json:"clusterName"`
		Force                       bool          `json:"force"`
		TTLSecondsBeforeAbort       int32         `json:"ttlSecondsBeforeAbort"`
		PreConditionDeadlineSeconds int32         `json:"preConditionDeadlineSeconds"`
		TimeoutSeconds              int32         `json:"timeoutSeconds"`

		Switchover        []switchover `json:"switchover"`
		VolumeExpansion   []expansion  `json:"volumeExpansion"`
		HorizontalScaling []horizontal `json:"horizontalScaling"`
		VerticalScaling   []vertical   `json:"verticalScaling"`
		Restart           []target     `json:"restart"`
		Stop              []target     `json:"stop"`
		Start             []target     `json:"start"`
		RebuildFrom       []rebuild    `json:"rebuildFrom"`
	} `json:"spec"`
}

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

func (v vertical) convert(path string) (ops model.ComponentOps, err error) {
	ops.Name = v.ComponentName
	ops.Resources, err = v.resources.convert(path)
	return ops, err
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
		Storage json.RawMessage     `json:"storage"`
	} `json:"volumeClaimTemplates"`
}

func (e expansion) convert(path string) (ops model.ComponentOps, err error) {
	sizes := map[corev1.ResourceName]json.RawMessage{}
	for _, template := range e.VolumeClaimTemplates {
		sizes[template.Name] = template.Storage
	}
	ops.Name = e.ComponentName
	ops.Volumes, err = quantities(path+".volumeClaimTemplates", sizes)
	return ops, err
}

func entries[E entry](list []E) (all []entry) {
	for _, e := range list {
		all = append(all, e)
	}
	return all
}

func (r *request) convert() (*model.OpsRequest, error) {
	meta, err := r.Metadata.convert()
	if err != nil {
		return nil, err
	}
	spec := model.OpsRequestSpec{
		Cluster:                     cmp.Or(r.Spec.ClusterName, r.Spec.ClusterRef),
		Type:                        r.Spec.Type,
		Force:                       r.Spec.Force,
		PreconditionDeadlineSeconds: cmp.Or(r.Spec.PreConditionDeadlineSeconds, r.Spec.TTLSecondsBeforeAbort),
		TimeoutSeconds:              r.Spec.TimeoutSeconds,
	}
	for i := range r.Spec.Switchover {
		r.Spec.Switchover[i].older = strings.HasPrefix(r.APIVersion, "apps.")
	}
	if spec.Cluster == "" {
		return nil, errors.New("spec.clusterName: required")
	}
	var own string
	var stray error
	for _, payload := range [...]struct {
		typ     model.OpsType
		field   string
		entries []entry
	}{
		{model.HorizontalScaling, "spec.horizontalScaling", entries(r.Spec.HorizontalScaling)},
		{model.VerticalScaling, "spec.verticalScaling", entries(r.Spec.VerticalScaling)},
		{model.Switchover, "spec.switchover", entries(r.Spec.Switchover)},
		{model.VolumeExpansion, "spec.volumeExpansion", entries(r.Spec.VolumeExpansion)},
		{model.Restart, "spec.restart", entries(r.Spec.Restart)},
		{model.Stop, "spec.stop", entries(r.Spec.Stop)},
		{model.Start, "spec.start", entries(r.Spec.Start)},
		{model.RebuildInstance, "spec.rebuildFrom", entries(r.Spec.RebuildFrom)},
	} {
		if payload.typ != spec.Type {
			if len(payload.entries) > 0 {
				stray = fmt.Errorf("%s: belongs to type %s, but spec.type is %q", payload.field, payload.typ, spec.Type)
			}
			continue
		}
		own = payload.field
		for i, e := range payload.entries {
			ops, err := e.convert(fmt.Sprintf("%s[%d]", payload.field, i))
			if err != nil {
				return nil, err
			}
			spec.Components = append(spec.Components, ops)
		}
	}
	if err := cmp.Or(stray, spec.Validate()); err != nil {
		return nil, errors.New(strings.NewReplacer("spec.components", own, ".by:", ".replicaChanges:", "].resources.", "].", "].volumes", "].volumeClaimTemplates", "].to:", "].candidateName:").Replace(err.Error()))
	}
	return &model.OpsRequest{ObjectMeta: meta, Spec: spec}, nil
}
