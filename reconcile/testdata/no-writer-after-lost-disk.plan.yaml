# The primary has lost its disk and a replica is down. That one may be alone in having the last write, so no failover is due.
driftsimPlan: 1
seed: 130234855
steps:
  - stick-volume mysql[0] held
  - reconfigure mysql max_connections=500
  - rebuild mysql[leader]
  - lose-disk mysql[leader]
cluster:
  metadata: {name: b3, namespace: default}
  spec:
    definition: mysql
    terminationPolicy: WipeOut
    components:
    - name: mysql
      definition: mysql
      version: 8.0.33
      replicas: 3
      resources: {requests: {cpu: "2", memory: 4Gi}, limits: {cpu: "2", memory: 4Gi}}
      tolerations: [{key: kb-data, operator: Equal, value: "true", effect: NoSchedule}]
      volumes: [{name: data, size: 20Gi, storageClass: kb-default-sc}]
