# A replica that has begun to leave must follow a new primary while no other can acknowledge its writes.
driftsimPlan: 1
seed: 657503414
steps:
  - scale-out mysql 1
  - reboot-node mysql[2]
  - revert next=19s
  - partition-node mysql[0] held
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
