# The only replica of a new primary is silent, and the old primary has restarted. Clients must still reach the new one.
driftsimPlan: 2
seed: 842633354
steps:
  - reboot-node mysql[0]
  - idle 8m10s
  - drop-dns mysql[leader] 8s
  - idle 10s
  - drop-dns mysql[0] held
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
