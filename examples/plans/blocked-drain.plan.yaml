# https://github.com/apecloud/kubeblocks/issues/6599
# A node upgrade can evict neither of two healthy pods.
#   go run ./examples/play -flaw blocked-drain examples/plans/blocked-drain.plan.yaml
driftsimPlan: 1
seed: 1
steps:
  - upgrade-nodes  # each node is to be drained in turn
cluster:
  metadata: {name: billing, namespace: default}
  spec:
    definition: mysql
    terminationPolicy: WipeOut
    components:
    - name: mysql
      version: 5.7.42
      replicas: 2
      resources: {requests: {cpu: "2", memory: 4Gi}, limits: {cpu: "2", memory: 4Gi}}
      volumes: [{name: data, size: 20Gi}]
