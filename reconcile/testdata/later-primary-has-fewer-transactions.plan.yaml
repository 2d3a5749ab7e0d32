# Two former primaries have diverged, and the replica that could tell which was the last has lost its disk.
driftsimPlan: 1
seed: 1
steps:
  - isolate mysql[0] 1s
  - write
  - write
  - stop-node mysql[0] 3m
  - idle 2m
  - write
  - empty-disk mysql[2]
  - crash mysql[1]
cluster:
  metadata: {name: db, namespace: default}
  spec:
    definition: mysql
    terminationPolicy: WipeOut
    components:
    - {name: mysql, replicas: 3, volumes: [{name: data, size: 20Gi}]}
