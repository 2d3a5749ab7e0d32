# With its pod gone and its claim still there, one that has left was needed again to tell who the primary is.
driftsimPlan: 1
seed: 834756721
steps:
  - empty-disk mysql[0]
  - partition-node mysql[0] held
  - rebuild mysql[0]
  - offline mysql[1]
cluster:
  metadata:
    name: billing
    namespace: default
  spec:
    components:
    - definition: mysql
      name: mysql
      replicas: 2
      resources:
        limits:
          cpu: "2"
          memory: 4Gi
        requests:
          cpu: "2"
          memory: 4Gi
      tolerations:
      - effect: NoSchedule
        key: kb-data
        operator: Equal
        value: "true"
      version: 5.7.42
      volumes:
      - name: data
        size: 20Gi
        storageClass: kb-default-sc
    definition: mysql
    terminationPolicy: WipeOut
