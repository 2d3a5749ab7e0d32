# A lone primary must not wait for acknowledgements before its first replica gives any.
driftsimPlan: 1
seed: 841263656
steps:
  - offline mysql[0]
  - scale-out mysql 2
cluster:
  metadata:
    name: billing
    namespace: default
  spec:
    components:
    - definition: mysql
      name: mysql
      replicas: 2
      resources:
        limits:
          cpu: "2"
          memory: 4Gi
        requests:
          cpu: "2"
          memory: 4Gi
      tolerations:
      - effect: NoSchedule
        key: kb-data
        operator: Equal
        value: "true"
      version: 5.7.42
      volumes:
      - name: data
        size: 20Gi
        storageClass: kb-default-sc
    definition: mysql
    terminationPolicy: WipeOut
