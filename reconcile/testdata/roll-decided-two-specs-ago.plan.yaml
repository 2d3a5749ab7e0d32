# The only instance is replaced as two edits land, the first of which asks for more.
driftsimPlan: 1
seed: 4
steps:
  - edit mysql replicas=1
  - rebuild mysql[0]
  - edit mysql grow=1
  - expose mysql
  - scale-to mysql 4 force next=0s
  - edit mysql memory=4Gi next=0s
  - unexpose mysql force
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
