package kubeblocks_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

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

// asJSON returns the objects, but not where they were.
func asJSON(t *testing.T, v any) string {
	data, err := json.MarshalIndent(v, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func edit(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(older) }

// forms are other ways to write older.
func forms() map[string]string {
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(older, "\n", "\r\n"))
		return text
	}
	items := "items:\n- " + strings.ReplaceAll(strings.ReplaceAll(older, "\n", "\n  "), "\n  ---\n  ", "\n- ")
	list := "apiVersion: v1\nkind: List\nmetadata: {resourceVersion: ''}\n" + items
	compact, _ := yaml.YAMLToJSON([]byte(list))
	var tabbed bytes.Buffer
	_ = json.Indent(&tabbed, compact, "", "\t")
	const served = `
  uid: 1e234567
  generation: 3
  resourceVersion: "1016"
  creationTimestamp: 2024-07-01T00:00:00Z
  deletionTimestamp: null
  finalizers: [cluster.kubeblocks.io/finalizer]
  labels: {built: 2024-07-01, 1: one}
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"kind":"Cluster"}', 2024: x}
  managedFields:
  - {manager: kubectl, fieldsV1: {'f:spec': {.: {}, 'k:{"name":"be"}': {}}}}
status: {phase: Running, components: {be: {phase: Running}}}`
	return map[string]string{
		"the newer generation": newer,
		"CRLF":                 edit("\n", "\r\n"),
		"a byte-order mark":    "\ufeff" + older,
		"UTF-16LE":             utf16(unicode.LittleEndian),
		"UTF-16BE":             utf16(unicode.BigEndian),
		"a List":               list,
		"a typed list":         "apiVersion: apps.kubeblocks.io/v1alpha1\nkind: ClusterList\n" + items,
		"JSON":                 string(compact),
		"JSON with tabs":       tabbed.String(),
		"comments":             "# kind: Secret\n" + edit("\n", " # driftsimPlan: 1\n"),
		"empty documents":      "---\n# nothing\n---\nnull\n---\n" + older + "...\n---\n",
		"unrelated kinds":      "apiVersion: v1\nkind: Secret\ndata: {a: Yg==}\n---\napiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nspec: {instances: 3}\n---\n" + older,
		"a bare number":        edit("500m", "0.5"),
		"a quoted number":      edit("500m", "'0.5'"),
		"anchors":              edit("- name: be", "- name: &be be", "componentName: be", "componentName: *be"),
		"a merge key":          edit("{cpu: 500m, memory: 1Gi}", "{<<: {cpu: 9, memory: 1Gi}, cpu: 500m}"),
		"nulls":                edit("monitor: true", "env:\n    affinity: ~\n    instances: null", "limits:", "requests: {cpu: null}\n      limits:"),
		"from kubectl":         edit("{name: sales}", "\n  name: sales"+served, "Delete\n", "Delete\n  resources: {cpu: '0', memory: '0'}\n  storage: {size: '0'}\n  monitor: {}\n"),
		"defaults":             edit("monitor: true", "switchPolicy: {type: Noop}\n    podUpdatePolicy: PreferInPlace", "Delete\n", "Delete\n  backup: {enabled: false, method: a}\n"),
		"an empty feature":     edit("monitor: true", "instances: []"),
	}
}

func TestSameResultHoweverItIsWritten(t *testing.T) {
	want, err := read(older)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range forms() {
		got, err := read(text)
		if diff := cmp.Diff(asJSON(t, want), asJSON(t, got)); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestRefusalNamesDocumentAndField(t *testing.T) {
	const be = "document 1: spec.componentSpecs[0]"
	apartBy := func(term string) string {
		return "schedulingPolicy: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [" + term + "]}}}"
	}
	for _, tc := range [][3]string{
		{"replicas:", "replica:", `document 1: unknown field "spec.componentSpecs[0].replica"`},
		{"replicas:", "Replicas:", `document 1: unknown field "spec.componentSpecs[0].Replicas"`},
		{"replicas: 2", "replicas: two", be + `.replicas: got "two", want a whole number`},
		{"replicas: 2", "replicas: -1", be + ".replicas: Invalid value: -1"},
		{"replicas: 2", "replicas: 10001", be + ".replicas: Invalid value: 10001: must be between 1 and 10000"},
		{"1Gi", "1GB", be + `.resources.limits.memory: "1GB" is not a quantity`},
		{"500m", "'1e-999999999'", be + `.resources.limits.cpu: "1e-999999999" is not a quantity`},
		{"storageClassName:", "storageClassName: 007", be + ".volumeClaimTemplates[0].spec.storageClassName: got 7, want text"},
		{"monitor: true", "instances: [{name: big}]", be + ".instances: driftsim does not model instance templates"},
		{"monitor: true", "affinity: {podAntiAffinity: required}", be + `.affinity.podAntiAffinity: got "required", want Preferred or Required`},
		{"monitor: true", "affinity: {tenancy: DedicatedNode}", be + ".affinity.tenancy: driftsim does not model dedicated nodes"},
		{"monitor: true", "affinity: {nodeLabels: {a b: c}}", be + `.nodeSelector: Invalid value: "a b=c"`},
		{"monitor: true", "env: [{name: A, valueFrom: {secretKeyRef: {name: a/b, key: k}}}]", be + ".env[0].valueFrom.secretKeyRef.name: Invalid value"},
		{"monitor: true", "noCreatePDB: true", be + ".noCreatePDB: driftsim does not model doing without"},
		{"monitor: true", "switchPolicy: {type: MaximumAvailability}", be + ".switchPolicy: driftsim does not model other"},
		{"monitor: true", "podUpdatePolicy: StrictInPlace", be + ".podUpdatePolicy: driftsim does not model other"},
		{"monitor: true", apartBy("{topologyKey: a, labelSelector: {matchLabels: {team: a}}}"), `[0].labelSelector: Unsupported value: "team"`},
		{"monitor: true", apartBy("{}"), "[0].schedulingPolicy.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].topologyKey"},
		{"terminationPolicy:", "clusterVersionRef: mine\n  terminationPolicy:", `spec.clusterVersionRef: "mine" has no version`},
		{"apps.kubeblocks.io/v1alpha1\nkind: Cluster", "driftsim.dev/v1alpha1\nkind: Cluster", `"driftsim.dev/v1alpha1 Cluster" is not supported`},
		{"Exists", "Exist", be + `.tolerations[0].operator: Unsupported value: "Exist"`},
		{"monitor: true", "replicas: 3", `document 1: line 11: the key "replicas" is already on line 10`},
		{"---\n", "", `document 1: line 20: the key "apiVersion" is already on line 1`},
		{"{name: sales}", "{name: {{ .Release.Name }}}", "document 1: line 3: a key must be plain text; is this a template"},
		{"  componentSpecs:\n", "  componentSpecs:\n" + strings.Repeat("  - name: a\n", 128), "spec.componentSpecs: Too many: 129"},
		{"    - name: data\n", strings.Repeat("    - name: data\n", 33), be + ".volumeClaimTemplates: Too many: 33"},

		{"v1alpha1", "v2", `document 1: apiVersion and kind: "apps.kubeblocks.io/v2 Cluster" is not supported`},
		{"kubeblocks.io", "kubeblock.io", `document 1: apiVersion and kind: "apps.kubeblock.io/v1alpha1 Cluster" is not supported`},
		{"kind: OpsRequest", "kind: OpsReqest", `document 2: apiVersion and kind: "apps.kubeblocks.io/v1alpha1 OpsReqest" is not`},
		{"kubeblocks.io/v1alpha1\nkind: OpsRequest", "kb.io/v1\nkind: Ops", `document 2: apiVersion and kind: "apps.kb.io/v1 Ops" is not`},
		{"kind: OpsRequest", "Kind: OpsRequest", "document 2: apiVersion and kind: required"},
		{"---", "---\n{apiVersion: v1, kind: List, item: []}\n---", `document 2: unknown field "item"`},
		{"---", "---\n{apiVersion: v1, kind: list, items: [{a: b}]}\n---", "document 2: items[0]: apiVersion and kind: required"},
		{"---", "---\nhello\n---", "document 2: line 21: want an object"},

		{"type: HorizontalScaling", "type: Stop", "document 2: spec.horizontalScaling: belongs to type HorizontalScaling"},
		{"scaleIn: {onlineInstancesToOffline: [sales-be-0]}", "", "document 2: spec.horizontalScaling[0]: Required value"},
		{"clusterRef: sales", "", "document 2: spec.clusterName: required"},
		{"ttlSecondsBeforeAbort: 30", "clusterName: other", `document 2: spec.clusterRef: "sales", but spec.clusterName is "other"`},
		{"ttlSecondsBeforeAbort: 30", "timeoutSeconds: -5", "document 2: spec.timeoutSeconds: Invalid value: -5"},
		{"ttlSecondsBeforeAbort: 30", "backup: {backupName: b}", "document 2: spec.backup: driftsim does not model Backup"},
	} {
		if _, err := read(strings.Replace(older, tc[0], tc[1], 1)); err == nil || !strings.Contains(err.Error(), tc[2]) {
			t.Errorf("got %v, want %s", err, tc[2])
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
		"type: Reconfiguring, reconfigures: [{componentName: m, parameters: [{key: a, value: b}, {key: a, value: c}]}]":                              `the parameter "a" has two values`,
		"type: VolumeExpansion, volumeExpansion: [{componentName: m, volumeClaimTemplates: [{name: d, storage: 1}, {name: d, storage: 2}]}]":         `"d" is there twice`,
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
