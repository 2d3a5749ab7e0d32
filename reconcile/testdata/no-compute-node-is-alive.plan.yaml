# The only compute node has no room, so the leader takes no write. The Service is not to blame.
driftsimPlan: 2
seed: 493507899
steps:
  - resize cn 100 8Gi
  - scale-in cn 1
cluster:
  metadata:
    name: db
    namespace: default
  spec:
    components:
    - name: fe
      replicas: 3
      volumes:
      - name: data
        size: 20Gi
    - name: cn
      replicas: 2
      volumes:
      - name: data
        size: 20Gi
    definition: starrocks-ce
    terminationPolicy: Delete
