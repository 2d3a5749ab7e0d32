# A budget must not wait for an instance that is not wanted and gets no pod.
driftsimPlan: 1
seed: 252492844
steps:
  - upgrade-nodes
  - lose-disk fe[0]
  - scale-out cn 1
  - scale-in cn 1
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
