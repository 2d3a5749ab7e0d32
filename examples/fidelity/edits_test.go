package fidelity

import (
	"fmt"
	"slices"
	"strings"
)

// These are the bodies that generated calls draw from: what operators write, and their usual mistakes.

func lines(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }

func within(format string, edits []string) (wrapped []string) {
	for _, edit := range edits {
		wrapped = append(wrapped, fmt.Sprintf(format, strings.TrimSpace(edit)))
	}
	return wrapped
}

var metadataEdits = within("{metadata: {%s}}", lines(`
	labels: {x: "1"}
	labels: {x: "2", z: "1"}
	labels: null
	labels: {"not a key": "1"}
	annotations: {x: "1"}
	annotations: null
	finalizers: [example.com/a]
	finalizers: [example.com/b]
	finalizers: [unqualified]
	finalizers: null
	ownerReferences: [{apiVersion: v1, kind: Pod, name: o, uid: o, controller: true}]
	ownerReferences: [{apiVersion: v1, kind: Pod, name: p, uid: p, controller: true}]
	generation: 7`))

var podEdits = slices.Concat(within("containers: [{name: main, %s}]", lines(`
	image: "app:2"
	image: app
	image: ""
	imagePullPolicy: Sometimes
	env: [{name: A, value: a}]
	env: [{name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
	env: [{name: C, value: c, valueFrom: {secretKeyRef: {name: s, key: k}}}]
	ports: [{name: sql, containerPort: 3306}]
	ports: [{name: a-name-that-is-too-long, containerPort: 1}]
	ports: [{name: sql, containerPort: 70000}]
	resources: {limits: {cpu: "1", memory: 1Gi}}
	resources: {requests: {cpu: 2000m}}
	readinessProbe: {httpGet: {port: 80}}
	livenessProbe: {tcpSocket: {port: 80}, successThreshold: 2}
	startupProbe: {periodSeconds: 1}
	lifecycle: {preStop: {httpGet: {port: 80}}}
	volumeMounts: [{name: data, mountPath: /data}]`)), lines(`
	containers: [{name: side, image: "side:1"}]
	containers: [{name: Not_A_Name, image: "side:1"}]
	initContainers: [{name: init, image: "init:1"}]
	initContainers: [{name: main, image: "init:1"}]
	volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
	volumes: [{name: data}]
	volumes: [{name: files, secret: {secretName: s}}]
	volumes: [{name: more, configMap: {name: c}}]
	volumes: [{name: facts, downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}}]
	volumes: [{name: not.a.name, emptyDir: {}}]
	nodeName: node
	nodeSelector: {x: "1"}
	hostname: not.a.label
	serviceAccountName: robot
	restartPolicy: OnFailure
	terminationGracePeriodSeconds: 5
	activeDeadlineSeconds: 60
	activeDeadlineSeconds: 600
	tolerations: [{key: k, operator: Exists}]
	tolerations: [{operator: Exists}]`))

var templateEdits = slices.Concat(within("{spec: {template: {spec: {%s}}}}", podEdits), within("{spec: {%s}}", lines(`
	template: {metadata: {labels: {more: labels}}}
	template: {metadata: {labels: {app: b}}}
	template: {metadata: {annotations: {restarted: now}}}
	selector: {matchLabels: {app: b}}, template: {metadata: {labels: {app: b}}}
	selector: null`)))

var replicaEdits = lines(`
	replicas: 0
	replicas: 3
	replicas: -1
	minReadySeconds: 5`)

func spec(edits ...[]string) []string { return within("{spec: {%s}}", slices.Concat(edits...)) }

// edits holds those that are particular to each kind.
var edits = map[string][]string{
	"ConfigMap": within("{%s}", lines(`
		data: {a: "2"}
		data: {b: "1"}
		data: null
		data: {"not a key": "1"}
		binaryData: {b: YQ==}
		immutable: true
		immutable: false`)),
	"Secret": within("{%s}", lines(`
		data: {a: YQ==}
		stringData: {a: b}
		stringData: {"not a key": b}
		data: null
		type: example.com/other
		type: kubernetes.io/basic-auth, stringData: {username: root}
		type: kubernetes.io/tls
		immutable: true`)),
	"Pod": spec(podEdits),
	"Service": spec(lines(`
		selector: {app: a}
		clusterIP: None
		clusterIP: ""
		type: ClusterIP
		type: NodePort
		type: LoadBalancer
		type: ExternalName, externalName: db.example.com
		ports: null
		ports: [{port: 80, name: web, targetPort: http}]
		ports: [{port: 3306, name: sql}]
		ports: [{port: 81, name: sql}]
		ports: [{port: 70000, name: big}]
		publishNotReadyAddresses: true
		sessionAffinity: ClientIP
		sessionAffinity: None`)),
	"PersistentVolumeClaim": spec(lines(`
		resources: {requests: {storage: 1Gi}}
		resources: {requests: {storage: 2048Mi}}
		resources: {requests: {storage: 3Gi}}
		resources: {requests: {storage: "0"}}
		resources: {requests: null}
		storageClassName: expandable
		storageClassName: missing
		volumeName: volume
		volumeMode: Block
		accessModes: [ReadWriteMany]
		accessModes: null`)),
	"Namespace": {"{spec: {finalizers: null}}"},
	"StatefulSet": spec(replicaEdits, lines(`
		serviceName: other
		podManagementPolicy: Parallel
		updateStrategy: {type: OnDelete}
		updateStrategy: {type: OnDelete, rollingUpdate: null}
		updateStrategy: {type: RollingUpdate}
		updateStrategy: {rollingUpdate: {partition: 2}}
		revisionHistoryLimit: 2
		ordinals: {start: 1}
		persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}
		volumeClaimTemplates: null
		volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 9Gi}}}}]
		volumeClaimTemplates: [{metadata: {name: data}}]`)),
	"Deployment": spec(replicaEdits, lines(`
		strategy: {type: Recreate}
		strategy: {type: Recreate, rollingUpdate: null}
		strategy: {rollingUpdate: {maxSurge: 0}}
		strategy: {rollingUpdate: {maxUnavailable: 0}}
		progressDeadlineSeconds: 3
		paused: true`)),
	"ReplicaSet": spec(replicaEdits),
	"Job": spec(lines(`
		parallelism: 2
		completions: 3
		backoffLimit: 0
		backoffLimit: -1
		activeDeadlineSeconds: 60
		ttlSecondsAfterFinished: 10
		template: {spec: {restartPolicy: Always}}`)),
	"PodDisruptionBudget": spec(lines(`
		minAvailable: 1
		minAvailable: 150%
		maxUnavailable: 50%
		maxUnavailable: -1
		minAvailable: null, maxUnavailable: 1
		selector: {matchLabels: {x: "1"}}
		selector: null
		unhealthyPodEvictionPolicy: AlwaysAllow`)),
	"Widget": spec(lines(`
		size: 2
		size: 0
		size: null
		spares: 6
		spares: null
		mode: fast
		mode: x
		id: one
		id: two
		unknown: 1
		parts: [{name: a}]
		parts: [{name: b}]`)),
}

var replicaCounts = lines(`
	replicas: 2
	replicas: 2, readyReplicas: 1
	readyReplicas: 3
	replicas: -1
	observedGeneration: 1`)

var statusEdits = map[string][]string{
	"Pod": lines(`
		phase: Running
		phase: Running, conditions: [{type: Ready, status: "True"}]
		phase: Succeeded
		conditions: [{type: Ready, status: "False"}]
		podIP: 192.0.2.1`),
	"Service":               {"conditions: [{type: Done, status: \"True\", reason: Done, message: done, lastTransitionTime: \"2020-01-01T00:00:00Z\"}]"},
	"PersistentVolumeClaim": {"phase: Bound, capacity: {storage: 2Gi}", "phase: Bound, capacity: {storage: 1Gi}", "phase: Lost"},
	"StatefulSet":           replicaCounts,
	"Deployment":            replicaCounts,
	"ReplicaSet":            replicaCounts,
	"Job":                   {"active: 1", "succeeded: 1", "failed: -1"},
	"PodDisruptionBudget": lines(`
		observedGeneration: 1, disruptionsAllowed: 1
		observedGeneration: 9, currentHealthy: 1, desiredHealthy: 1
		disruptionsAllowed: -1`),
	"Widget": {"size: 1", "size: -1", "size: null"},
}

var jsonPatches = lines(`
[{op: add, path: /metadata/labels, value: {x: "1"}}]
[{op: remove, path: /metadata/finalizers/0}]
[{op: test, path: /metadata/labels/x, value: "1"}, {op: replace, path: /metadata/labels/x, value: "2"}]
[{op: replace, path: /metadata/name, value: other}]`)
