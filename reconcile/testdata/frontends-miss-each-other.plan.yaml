# Two frontends wait for a quorum, and their startup probes must not kill them in turn for ever.
driftsimPlan: 1
seed: 283424492
steps:
  - offline fe[0]
  - isolate fe[0] held
  - idle 5m32s
  - crash fe[1]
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
