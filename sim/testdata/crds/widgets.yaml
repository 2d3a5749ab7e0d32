apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets, shortNames: [wd]}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Size, type: integer, jsonPath: .spec.size}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      subresources:
        status: {}
        scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [size]
              properties:
                size: {type: integer, minimum: 1}
                spares: {type: integer, default: 2}
                mode: {type: string, enum: [fast, safe], default: safe}
                note: {type: string}
                id:
                  type: string
                  x-kubernetes-validations: [{rule: self == oldSelf, message: id is immutable}]
                parts:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items: {type: object, required: [name], properties: {name: {type: string}}}
              x-kubernetes-validations: [{rule: self.spares <= 5, message: too many spares}]
            status:
              type: object
              properties:
                size: {type: integer, minimum: 0}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: passed-over}
