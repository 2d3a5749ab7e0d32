# The core must not give up at the instant that a pod comes back, before the members can elect.
driftsimPlan: 1
seed: 1
steps:
  - offline mysql[0]
  - rebuild-in-place mysql[0] next=0s
  - lose-node mysql[0] 3m10s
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
