driftsimPlan: 2
seed: 7
noClient: true
steps:
  - try spec.mode "safe"
  - create
  - stale-view 1
  - try spec.replicas 4 next=3s
  - kill pod[leader+1]
  - delete-child StatefulSet[0]
  - freeze-cache Thing held
  - stop-operator held
  - set spec.image "it:2"
resource:
  apiVersion: example.com/v1
  kind: Thing
  metadata:
    name: it
  spec:
    image: it:1
    replicas: 3
