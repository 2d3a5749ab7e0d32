# A leader that is about to step down for lack of a quorum does not make a switchover to it done.
driftsimPlan: 1
seed: 879671198
steps:
  - rebuild mysql[0]
  - oom mysql[0]
  - expand mysql 1
  - oom mysql[0]
  - scale-in mysql 1
  - oom mysql[0]
  - switchover mysql[3]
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
