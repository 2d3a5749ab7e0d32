# The second rebuild must not hand over the lead while the first instance is
# out of the group: with two voters, the old leader's exit costs the quorum.
driftsimPlan: 1
seed: 1
steps:
  - request {"type":"RebuildInstance","components":[{"name":"fe","instances":["db-fe-0","db-fe-1"],"inPlace":true}]}
cluster:
  metadata: {name: db, namespace: default}
  spec:
    definition: starrocks-ce
    terminationPolicy: Delete
    components:
    - {name: fe, replicas: 3, volumes: [{name: data, size: 20Gi}]}
    - {name: be, replicas: 1, volumes: [{name: data, size: 20Gi}]}
