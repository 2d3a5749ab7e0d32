# While the lead moves, a deposed primary that is still writable makes nobody errant.
driftsimPlan: 1
seed: 918740543
steps:
  - partition-node mysql[0] held
  - rebuild mysql[0]
  - rebuild-in-place mysql[0]
cluster:
  metadata:
    name: billing
    namespace: default
  spec:
    components:
    - definition: mysql
      name: mysql
      replicas: 3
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
