# https://github.com/apecloud/kubeblocks/issues/7663
# A resize stops half way, with a frontend's pod in PodInitializing.
# Why that frontend stopped answering was never established, so here it is a fault.
#   go run ./examples/play -flaw hung-hook examples/plans/hung-hook.plan.yaml
driftsimPlan: 1
seed: 1
steps:
  - scale-to fe 2 force
  - stop *
  - start *
  - restart fe
  - scale-to be 2 force
  - resize fe 1100m 2Gi force next=30s  # fe-1 is replaced, and then fe-0
  - hang fe[0] 20m                      # it accepts connections and never answers
cluster:
  metadata: {name: metrics, namespace: default}
  spec:
    terminationPolicy: Delete
    components:
    - name: be
      definition: starrocks-be
      replicas: 1
      resources: {requests: {cpu: "1", memory: 1Gi}, limits: {cpu: "1", memory: 1Gi}}
      volumes: [{name: data, size: 20Gi}]
    - name: fe
      definition: starrocks-fe-sn
      replicas: 1
      resources: {requests: {cpu: "1", memory: 1Gi}, limits: {cpu: "1", memory: 1Gi}}
      volumes: [{name: data, size: 20Gi}]
