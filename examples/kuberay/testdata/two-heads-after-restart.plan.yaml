driftsimPlan: 1
seed: 671457672
steps:
  - rewind-cache 6s
  - recreate
resource:
  apiVersion: ray.io/v1
  kind: RayCluster
  metadata:
    name: demo
  spec:
    headGroupSpec:
      rayStartParams: null
      template:
        metadata: {}
        spec:
          containers:
          - image: rayproject/ray:2.46.0
            name: head
            resources: {}
    workerGroupSpecs:
    - groupName: small
      maxReplicas: 4
      minReplicas: 0
      rayStartParams: null
      replicas: 2
      scaleStrategy: {}
      template:
        metadata: {}
        spec:
          containers:
          - image: rayproject/ray:2.46.0
            name: worker
            resources: {}
