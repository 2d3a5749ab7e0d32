# With no database to ask, status must go on listing a member that has lost its pod and its claim.
driftsimPlan: 1
seed: 885825497
steps:
  - scale-out cn 1
  - lose-disk cn[0]
  - offline cn[0] next=0s
  - lose-disk fe[0]
cluster:
  metadata:
    name: lake
    namespace: default
  spec:
    components:
    - definition: starrocks-cn
      name: cn
      replicas: 1
      resources:
        limits:
          cpu: "1"
          memory: 1Gi
        requests:
          cpu: "1"
          memory: 1Gi
      volumes:
      - name: data
        size: 20Gi
    - definition: starrocks-fe-sd
      name: fe
      replicas: 1
      resources:
        limits:
          cpu: "1"
          memory: 1Gi
        requests:
          cpu: "1"
          memory: 1Gi
      volumes:
      - name: data
        size: 20Gi
    terminationPolicy: Delete
