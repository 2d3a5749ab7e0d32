# https://github.com/apecloud/kubeblocks/issues/6599
# A pod waits for its volume, and the cluster says Updating for ever.
#   go run ./examples/play -flaw stuck-volume examples/plans/stuck-volume.plan.yaml
driftsimPlan: 1
seed: 1
steps:
  - stick-volume mysql[1] held  # its volume will not detach
  - cordon mysql[1] held        # the node is being upgraded
  - kill mysql[1]               # the pod must move
  - idle 1h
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
