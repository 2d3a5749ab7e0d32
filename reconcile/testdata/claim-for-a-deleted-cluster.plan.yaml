# A new process whose cache still has a deleted Cluster must not make its claims again.
driftsimPlan: 1
seed: 705000132
steps:
  - idle 48s
  - rewind-cache 26s
  - start *
  - scale-out mysql 1
  - offline mysql[0]
  - delete WipeOut
cluster:
  metadata:
    name: orders
    namespace: default
  spec:
    components:
    - definition: mysql
      name: mysql
      replicas: 3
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
    definition: apecloud-mysql
    terminationPolicy: WipeOut
