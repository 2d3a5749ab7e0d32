# The cache still said Updating from the change before, so the lead left a cordoned node under Running.
driftsimPlan: 1
seed: 6
steps:
  - edit mysql max_connections=200
  - reconfigure mysql max_connections=
  - drain mysql[0] 1s
  - start *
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
