# A request that changes nothing must not succeed on a status from before a member died.
driftsimPlan: 1
seed: 629297738
steps:
  - isolate be[0] 57s
  - expose be next=8s
  - revert next=23s
  - scale-to be 2
cluster:
  metadata:
    name: reports
    namespace: default
  spec:
    components:
    - definition: starrocks-be
      name: be
      replicas: 2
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
      replicas: 2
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
