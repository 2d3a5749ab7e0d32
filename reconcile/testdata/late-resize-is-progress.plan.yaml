# A claim is resized just as ten minutes of refusals end, and that is progress.
driftsimPlan: 1
seed: 513372821
steps:
  - refuse-expansion mysql[0] 4m39s
  - expand mysql 1 next=0s
  - scale-in mysql 1 next=2m47s
  - refuse-expansion mysql[0] 7m1s
cluster:
  metadata:
    name: ledger
    namespace: default
  spec:
    components:
    - definition: mysql
      name: mysql
      replicas: 2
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
