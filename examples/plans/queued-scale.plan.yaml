# https://github.com/apecloud/kubeblocks/pull/8541
# Four requests arrive together. The later ones have used up their deadlines by the time that their turns come.
#   go run ./examples/play -flaw queued-scale examples/plans/queued-scale.plan.yaml
driftsimPlan: 1
seed: 1
steps:
  - scale-to cn 2 deadline=30s next=0s
  - resize cn 1100m 2Gi deadline=30s next=0s
  - resize fe 1100m 2Gi deadline=30s next=0s
  - scale-to fe 3 deadline=30s next=0s
cluster:
  metadata: {name: lake, namespace: default}
  spec:
    terminationPolicy: Delete
    components:
    - name: cn
      definition: starrocks-cn
      replicas: 1
      resources: {requests: {cpu: "1", memory: 1Gi}, limits: {cpu: "1", memory: 1Gi}}
      volumes: [{name: data, size: 20Gi}]
    - name: fe
      definition: starrocks-fe-sd
      replicas: 1
      resources: {requests: {cpu: "1", memory: 1Gi}, limits: {cpu: "1", memory: 1Gi}}
      volumes: [{name: data, size: 20Gi}]
