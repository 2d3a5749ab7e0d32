# https://github.com/apecloud/kubeblocks/issues/7860
# A healthy backend is rebuilt. The request succeeds, and a one-copy table can no longer be read.
#   go run ./examples/play -flaw stale-backend examples/plans/stale-backend.plan.yaml
driftsimPlan: 1
seed: 1
steps:
  - rebuild be[0] force  # be-2 replaces be-0
cluster:
  metadata: {name: sales, namespace: default}
  spec:
    terminationPolicy: Delete
    components:
    - name: be
      definition: starrocks-be
      replicas: 2
      resources: {requests: {cpu: "3", memory: 8Gi}, limits: {cpu: "3", memory: 8Gi}}
      volumes: [{name: data, size: 20Gi}]
    - name: fe
      definition: starrocks-fe-sn
      replicas: 2
      resources: {requests: {cpu: "3", memory: 8Gi}, limits: {cpu: "3", memory: 8Gi}}
      volumes: [{name: data, size: 20Gi}]
