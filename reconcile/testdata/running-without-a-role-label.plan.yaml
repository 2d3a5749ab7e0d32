# The cluster is not Running while the leader's label, which the Service selects, has yet to land.
driftsimPlan: 1
seed: 70759911
steps:
  - offline mysql[0]
  - online mysql[0]
  - stop *
  - conflict 14
  - start *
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
