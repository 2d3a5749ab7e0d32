# A write that only a deposed primary lacks is not errant, so its replica counts towards the quorum.
driftsimPlan: 1
seed: 193262364
steps:
  - partition-node mysql[0] held
  - offline mysql[0]
  - write
  - edit mysql replicas=4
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
