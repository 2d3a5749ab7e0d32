# https://github.com/apecloud/kubeblocks/issues/7860
# A healthy backend is rebuilt in place. It returns alive, and a one-copy table is gone.
#   go run ./examples/play -flaw wiped-backend examples/plans/wiped-backend.plan.yaml
driftsimPlan: 1
seed: 1
steps:
  - rebuild-in-place be[0] force  # be-0 gets an empty disk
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
