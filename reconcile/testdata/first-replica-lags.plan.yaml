# A first replica that lags acknowledges writes, so it must be a full member before the primary's disk is lost.
driftsimPlan: 2
seed: 4
steps:
  - lag mysql[leader+1] held
  - drop-dns mysql[0] 2m49s
  - idle 6m28s
  - lose-disk mysql[0]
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
