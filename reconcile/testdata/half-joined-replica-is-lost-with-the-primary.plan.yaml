# A replica that follows, and may have begun to acknowledge, is lost with the primary. No failover is safe, and the rule must not ask for one.
driftsimPlan: 1
seed: 2
steps:
  - scale-out mysql 1 next=19s
  - lose-node mysql[0] 7m1s
  - lose-node mysql[5] 7m1s
cluster:
  metadata:
    name: ledger
    namespace: default
  spec:
    components:
    - definition: mysql
      name: mysql
      replicas: 5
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
