driftsimPlan: 1
seed: 1
steps:
  - crash-operator 1
  - set spec.replicas 2
  - stop-operator 1m0s
  - set spec.replicas 3
resource:
  apiVersion: cache.example.com/v1
  kind: Cache
  metadata:
    name: web
  spec:
    replicas: 1
    image: cache:1
