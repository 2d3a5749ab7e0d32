# A deposed primary that has diverged stays a member while no other replica has the writes that it once took.
driftsimPlan: 2
seed: 134688300
steps:
  - isolate mysql[leader+2] held
  - drop-dns mysql[0] 1s
  - rebuild-in-place mysql[0]
  - empty-disk mysql[1]
  - unschedulable mysql[1] held
  - kill mysql[1]
cluster:
  metadata:
    name: ledger
    namespace: default
  spec:
    components:
    - definition: mysql
      name: mysql
      replicas: 3
      resources:
        limits:
          cpu: "1"
          memory: 2Gi
        requests:
          cpu: "1"
          memory: 2Gi
      version: 8.4.2
      volumes:
      - name: data
        size: 20Gi
    definition: mysql
    terminationPolicy: WipeOut
