driftsimPlan: 1
seed: 1
steps:
  - set spec.image "cache:2"
resource:
  apiVersion: cache.example.com/v1
  kind: Cache
  metadata:
    name: web
  spec:
    replicas: 1
    image: cache:1
