driftsimPlan: 1
seed: 1
steps:
  - set spec.suspend true
  - freeze-cache Pod 5s
  - lose-reply 2
  - set spec.suspend false
resource:
  apiVersion: ray.io/v1
  kind: RayCluster
  metadata:
    name: demo
  spec:
    headGroupSpec:
      template:
        spec:
          containers:
            - name: head
              image: rayproject/ray:2.46.0
    workerGroupSpecs:
      - groupName: small
        replicas: 2
        minReplicas: 0
        maxReplicas: 4
        template:
          spec:
            containers:
              - name: worker
                image: rayproject/ray:2.46.0
