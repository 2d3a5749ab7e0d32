# A borrowed instance that loses its claim must get another, or the one being rebuilt drains for ever.
driftsimPlan: 1
seed: 77918129
steps:
  - resize fe 1 2Gi
  - rebuild-in-place be[0] next=40s
  - lose-disk be[3]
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
