# StarRocks takes two tablet reports to learn that both copies are gone, and the core can know no sooner.
driftsimPlan: 1
seed: 1014836686
steps:
  - rebuild be[0]
  - online be[0]
  - reconfigure be max_connections= next=4m
  - lose-disk be[1]
  - reboot-node be[0]
  - lose-disk be[2]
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
