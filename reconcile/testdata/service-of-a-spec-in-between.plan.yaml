# A Service that was made for a spec which never got a status must be found without the cache.
driftsimPlan: 1
seed: 1041223141
steps:
  - offline fe[0]
  - idle 20m1s
  - expose cn next=0s
  - unexpose cn force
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
