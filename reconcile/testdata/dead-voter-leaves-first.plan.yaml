# A dead voter must leave before a live one that has begun to, or neither ever does.
driftsimPlan: 1
seed: 780956527
steps:
  - kill mysql[2]
  - lose-disk mysql[1]
  - scale-to mysql 1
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
      version: 8.0.30
      volumes:
      - name: data
        size: 20Gi
    definition: apecloud-mysql
    terminationPolicy: WipeOut
