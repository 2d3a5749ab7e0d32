# Status must say that the lead is leaving a cordoned node before it does.
driftsimPlan: 1
seed: 886865932
steps:
  - drain mysql[0] 1s
  - start mysql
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
