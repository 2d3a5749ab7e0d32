# https://github.com/apecloud/kubeblocks/issues/4217
# A pod that is in ContainerCreating is reported as running.
#   go run ./examples/play -flaw phantom-running examples/plans/phantom-running.plan.yaml
driftsimPlan: 1
seed: 1
steps:
  - fail-mount mysql[leader] held  # its disk will not mount again
  - stop-node mysql[leader] 2m     # the leader's node is stopped for two minutes
cluster:
  metadata: {name: orders, namespace: default}
  spec:
    definition: apecloud-mysql
    terminationPolicy: WipeOut
    components:
    - name: mysql
      version: 8.0.30
      replicas: 3
      resources: {requests: {cpu: "1", memory: 1Gi}, limits: {cpu: "1", memory: 1Gi}}
      volumes: [{name: data, size: 20Gi}]
