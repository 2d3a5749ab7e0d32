driftsimPlan: 1
seed: 1
steps:
  - set metadata.finalizers ["example.com/tidy"]
  - delete-resource
resource:
  apiVersion: cache.example.com/v1
  kind: Cache
  metadata:
    name: web
  spec:
    replicas: 1
    image: cache:1
