# A component that waits for another must see that one's progress in the same pass.
driftsimPlan: 1
seed: 747503724
steps:
  - expand be 1
  - lose-node be[0] 3m1s
  - upgrade
cluster:
  metadata:
    name: reports
    namespace: default
  spec:
    components:
    - definition: starrocks-be
      name: be
      replicas: 3
      resources:
        limits:
          cpu: "3"
          memory: 8Gi
        requests:
          cpu: "3"
          memory: 8Gi
      volumes:
      - name: data
        size: 20Gi
    - definition: starrocks-fe-sn
      name: fe
      replicas: 3
      resources:
        limits:
          cpu: "3"
          memory: 8Gi
        requests:
          cpu: "3"
          memory: 8Gi
      volumes:
      - name: data
        size: 20Gi
    terminationPolicy: Delete
