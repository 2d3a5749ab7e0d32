package kubeblocks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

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
		Cancel                      bool          `json:"cancel"`

		Switchover        []switchover  `json:"switchover"`
		VolumeExpansion   []expansion   `json:"volumeExpansion"`
		HorizontalScaling []horizontal  `json:"horizontalScaling"`
		VerticalScaling   []vertical    `json:"verticalScaling"`
		Restart           []target      `json:"restart"`
		Stop              []target      `json:"stop"`
		Start             []target      `json:"start"`
		RebuildFrom       []rebuild     `json:"rebuildFrom"`
		Expose            []expose      `json:"expose"`
		Reconfigure       *reconfigure  `json:"reconfigure"`
		Reconfigures      []reconfigure `json:"reconfigures"`
		Upgrade           struct {
			ClusterVersionRef string    `json:"clusterVersionRef"`
			Components        []upgrade `json:"components"`
		} `json:"upgrade"`
	} `json:"spec"`
}

// requestPaths turns the model's field names back into the manifest's.
var requestPaths = strings.NewReplacer(
	".by:", ".replicaChanges:", "].resources.", "].", "].volumes", "].volumeClaimTemplates", "].to:", "].candidateName:",
	"spec.preconditionDeadlineSeconds", "spec.preConditionDeadlineSeconds", "spec.version", "spec.upgrade.clusterVersionRef", "].version", "].serviceVersion", "].type", "].serviceType", "].role", "].roleSelector",
)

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
		Cancel:                      r.Spec.Cancel,
	}
	if ref := r.Spec.Upgrade.ClusterVersionRef; len(r.Spec.Upgrade.Components) == 0 {
		spec.Version = cmp.Or(versionIn(ref), ref)
	}
	if r.Spec.Reconfigure != nil {
		r.Spec.Reconfigures = append(r.Spec.Reconfigures, *r.Spec.Reconfigure)
	}
	for i := range r.Spec.Switchover {
		r.Spec.Switchover[i].older = strings.HasPrefix(r.APIVersion, "apps.")
	}
	if slices.Contains([]model.OpsType{"Backup", "Restore", "Custom", "DataScript"}, spec.Type) {
		return nil, notModelled("spec.type", string(spec.Type))
	}
	if spec.Cluster == "" {
		return nil, errors.New("spec.clusterName: required")
	}
	if ref := r.Spec.ClusterRef; ref != "" && ref != spec.Cluster {
		return nil, fmt.Errorf("spec.clusterRef: %q, but spec.clusterName is %q", ref, spec.Cluster)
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
		{model.Upgrade, "spec.upgrade.components", entries(r.Spec.Upgrade.Components)},
		{model.Reconfiguring, "spec.reconfigures", entries(r.Spec.Reconfigures)},
		{model.Expose, "spec.expose", entries(r.Spec.Expose)},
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
		return nil, errors.New(requestPaths.Replace(strings.ReplaceAll(err.Error(), "spec.components", own)))
	}
	return &model.OpsRequest{ObjectMeta: meta, Spec: spec}, nil
}
