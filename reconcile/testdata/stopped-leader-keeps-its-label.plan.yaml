# A leader that stays terminating on a dead node must lose its label, also when the cluster is being stopped.
driftsimPlan: 1
seed: 378722221
steps:
  - stop-node mysql[0] held
  - stop *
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
