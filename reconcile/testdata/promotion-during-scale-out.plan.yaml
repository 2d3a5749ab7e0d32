# A primary that is promoted while its forerunner is silent stays the primary while a newcomer joins it.
# The promotion is not what makes the forerunner errant.
driftsimPlan: 1
seed: 469676306
steps:
  - scale-to mysql 2
  - scale-to mysql 3 next=0s
  - lose-node mysql[1] 1s
  - write
  - drop-dns mysql[0] held
  - kill mysql[0]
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
