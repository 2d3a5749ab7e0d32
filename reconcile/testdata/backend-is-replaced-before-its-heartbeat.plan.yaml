# A backend that the leader still calls dead takes no writes, so to replace it costs no quorum.
driftsimPlan: 2
seed: 4
steps:
  - stop be
  - scale-out fe 1
  - start be next=9s
  - edit fe version=next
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
