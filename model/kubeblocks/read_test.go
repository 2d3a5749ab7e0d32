package kubeblocks_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/model/kubeblocks"
)

const older = `apiVersion: apps.kubeblocks.io/v1alpha1
kind: Cluster
metadata: {name: sales}
spec:
  clusterDefinitionRef: starrocks-ce
  terminationPolicy: Delete
  tolerations: [{key: data, operator: Exists}]
  componentSpecs:
  - name: be
    replicas: 2
    monitor: true
    resources:
      limits: {cpu: 500m, memory: 1Gi}
    volumeClaimTemplates:
    - name: data
      spec:
        storageClassName:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 20Gi}}
---
apiVersion: apps.kubeblocks.io/v1alpha1
kind: OpsRequest
metadata: {generateName: shrink-}
spec:
  clusterRef: sales
  type: HorizontalScaling
  ttlSecondsBeforeAbort: 30
  horizontalScaling:
  - componentName: be
    scaleIn: {onlineInstancesToOffline: [sales-be-0]}
`

var newer = strings.NewReplacer(
	"v1alpha1\nkind: Cluster", "v1\nkind: Cluster",
	"apps.kubeblocks.io/v1alpha1\nkind: Ops", "operations.kubeblocks.io/v1alpha1\nkind: Ops",
	"clusterDefinitionRef", "clusterDef", "clusterRef", "clusterName", "ttlSecondsBeforeAbort", "preConditionDeadlineSeconds",
	"tolerations: [{key: data, operator: Exists}]", "schedulingPolicy: {tolerations: [{key: data, operator: Exists}]}",
).Replace(older)

func read(text string) (m kubeblocks.Manifests, err error) {
	err = m.Read(strings.NewReader(text))
	return m, err
}

func ExampleManifests_Read() {
	var m kubeblocks.Manifests
	if err := m.Read(strings.NewReader(older)); err != nil {
		panic(err)
	}
	be, request := m.Clusters[0].Spec.Components[0], m.Requests[0].Spec
	fmt.Println(be.Name, be.Replicas, be.Resources.Limits.Cpu(), &be.Volumes[0].Size, be.Tolerations[0].Key)
	fmt.Println(request.Type, request.Cluster, request.Components[0].ScaleIn.Instances, request.PreconditionDeadlineSeconds)
	// Output:
	// be 2 500m 20Gi data
	// HorizontalScaling sales [sales-be-0] 30
}

func TestSameResultHoweverItIsWritten(t *testing.T) {
	want, err := read(older)
	if err != nil {
		t.Fatal(err)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(older)
	list := "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(strings.ReplaceAll(older, "\n", "\n  "), "\n  ---\n  ", "\n- ")
	for name, text := range map[string]string{
		"the newer generation": newer,
		"CRLF and a BOM":       "\ufeff" + strings.ReplaceAll(older, "\n", "\r\n"),
		"UTF-16":               utf16,
		"a List":               list,
		"other documents":      "---\n# nothing\n---\napiVersion: v1\nkind: Secret\n---\n" + older + "---\n",
		"a bare number":        strings.Replace(older, "500m", "0.5", 1),
		"a merge key":          strings.Replace(older, "{cpu: 500m, memory: 1Gi}", "{<<: {cpu: 9, memory: 1Gi}, cpu: 500m}", 1),
		"from kubectl":         strings.Replace(older, "{name: sales}", "{name: sales, uid: x, creationTimestamp: 2024-07-01T00:00:00Z}\nstatus: {phase: Running}", 1),
		"an empty feature":     strings.Replace(older, "monitor: true", "instances: []", 1),
	} {
		got, err := read(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestRefusalNamesDocumentAndField(t *testing.T) {
	for want, edit := range map[string][2]string{
		`document 1: unknown field "spec.componentSpecs[0].replica"`:                 {"replicas:", "replica:"},
		"document 1: spec.componentSpecs.replicas: got a string, want int32":         {"replicas: 2", "replicas: two"},
		"document 1: spec.componentSpecs[0].replicas: Invalid value: -1":             {"replicas: 2", "replicas: -1"},
		`document 1: spec.componentSpecs[0].resources.limits.memory: "1GB" is not a`: {"1Gi", "1GB"},
		"spec.componentSpecs[0].instances: driftsim does not model instance":         {"monitor: true", "instances: [{name: big}]"},
		`line 11: mapping key "replicas" already defined`:                            {"monitor: true", "replicas: 3"},
		"document 1: apiVersion and kind: apps.kubeblocks.io/v2 Cluster is not":      {"v1alpha1", "v2"},
		`document 2: spec.horizontalScaling: belongs to type HorizontalScaling`:      {"type: HorizontalScaling", "type: Stop"},
		"document 2: spec.horizontalScaling[0]: Required value":                      {"scaleIn: {onlineInstancesToOffline: [sales-be-0]}", ""},
		"document 2: spec.clusterName: required":                                     {"clusterRef: sales", ""},
		"document 2: spec.backup: driftsim does not model Backup":                    {"ttlSecondsBeforeAbort: 30", "backup: {backupName: b}"},
	} {
		if _, err := read(strings.Replace(older, edit[0], edit[1], 1)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestInstanceNameMeansOppositeThings(t *testing.T) {
	for group, want := range map[string]string{"apps": " to a", "operations": "a to "} {
		m, err := read("apiVersion: " + group + ".kubeblocks.io/v1alpha1\nkind: OpsRequest\nspec: {clusterName: c, type: Switchover, switchover: [{componentName: m, instanceName: a}]}")
		if err != nil {
			t.Fatal(err)
		}
		if ops := m.Requests[0].Spec.Components[0]; ops.From+" to "+ops.To != want {
			t.Errorf("%s: got %+v", group, ops)
		}
	}
}

func TestUpgradeReconfiguringAndExpose(t *testing.T) {
	for spec, want := range map[string]string{
		"type: Upgrade, upgrade: {clusterVersionRef: ac-mysql-8.0.30-1}":                                                                             `"version":"8.0.30"}`,
		"type: Upgrade, upgrade: {components: [{componentName: m, serviceVersion: 8.4.2}]}":                                                          `[{"name":"m","version":"8.4.2"}]`,
		"type: Upgrade, upgrade: {components: [{componentName: m, serviceVersion: latest}]}":                                                         "spec.upgrade.components[0].serviceVersion: Invalid value",
		"type: Reconfiguring, reconfigures: [{componentName: m, parameters: [{key: a, value: '1'}]}]":                                                `"parameters":{"a":"1"}`,
		"type: Reconfiguring, reconfigure: {componentName: m, configurations: [{name: x, keys: [{key: my.cnf, parameters: [{key: a, value: b}]}]}]}": `"parameters":{"a":"b"}`,
		`type: Reconfiguring, reconfigures: [{componentName: m, parameters: [{key: a, value: "1\nread_only = 0"}]}]`:                                 "may have only letters",
		"type: Expose, expose: [{componentName: m, switch: Disable, services: [{name: vpc, roleSelector: leader}]}]":                                 `"services":[{"name":"vpc","role":"leader"}],"disable":true`,
		"type: Expose, expose: [{componentName: m, services: [{name: vpc}]}]":                                                                        "spec.expose[0].switch: got",
		"type: Restart, cancel: true, restart: [{componentName: m}]":                                                                                 `"cancel":true`,
		"type: Backup":  "spec.type: driftsim does not model Backup",
		"type: Restore": "spec.type: driftsim does not model Restore",
		"type: Custom":  "spec.type: driftsim does not model Custom",
		"type: DataScript, scriptSpec: {script: [x]}": "spec.scriptSpec: driftsim does not model DataScript",
	} {
		m, err := read("apiVersion: apps.kubeblocks.io/v1alpha1\nkind: OpsRequest\nspec: {clusterName: c, " + spec + "}")
		got := fmt.Append(nil, err)
		if err == nil {
			got, _ = json.Marshal(m.Requests[0].Spec)
		}
		if !bytes.Contains(got, []byte(want)) {
			t.Errorf("%s: got %s, want %s", spec, got, want)
		}
	}
}

func TestRequiredAntiAffinityOfTheOlderGeneration(t *testing.T) {
	m, err := read(strings.Replace(older, "  componentSpecs:", "  affinity: {podAntiAffinity: Required, topologyKeys: [zone], nodeLabels: {a: b}}\n  componentSpecs:", 1))
	if err != nil {
		t.Fatal(err)
	}
	be := m.Clusters[0].Spec.Components[0]
	term := be.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
	if term.TopologyKey != "zone" || term.LabelSelector.MatchLabels[model.LabelComponent] != "be" || be.NodeSelector["a"] != "b" {
		t.Fatalf("got %v and %v", term, be.NodeSelector)
	}
}

// KubeBlocks' examples cannot be copied here, so this reads them where they may lie beside the checkout.
func TestUpstreamExamplesAreReadOrRefusedByFeature(t *testing.T) {
	paths, _ := filepath.Glob("../../../shared/upstream-manifests/*/*/*.yaml")
	if len(paths) == 0 {
		t.Skip("KubeBlocks' examples are not beside the checkout")
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		err = new(kubeblocks.Manifests).Read(bytes.NewReader(data))
		if err != nil && !strings.Contains(err.Error(), "does not model") {
			t.Errorf("%s: %v", path, err)
		}
	}
}
