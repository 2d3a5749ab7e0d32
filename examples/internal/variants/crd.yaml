apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: grids.grid.example.com
spec:
  group: grid.example.com
  names: {kind: Grid, listKind: GridList, plural: grids, singular: grid}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [image]
              properties:
                replicas: {type: integer, format: int32, minimum: 1, maximum: 7, default: 3}
                image: {type: string, minLength: 1}
                logLevel: {type: string, enum: [debug, info, warn], default: info}
                settings:
                  description: Lines of the configuration file. A change restarts the members.
                  type: object
                  additionalProperties: {type: string}
                storageGiB:
                  type: integer
                  format: int32
                  minimum: 1
                  maximum: 500
                  default: 10
                  x-kubernetes-validations:
                    - {rule: self >= oldSelf, message: storage cannot shrink}
                resources:
                  description: What each member requests.
                  type: object
                  properties:
                    milliCPU: {type: integer, format: int64, minimum: 100, maximum: 8000, default: 500}
                    memoryMiB: {type: integer, format: int64, minimum: 128, maximum: 16384, default: 512}
                nodeSelector:
                  type: object
                  additionalProperties:
                    type: string
                    maxLength: 63
                    pattern: '^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$'
                serviceAnnotations:
                  type: object
                  additionalProperties: {type: string}
                metrics:
                  description: A second Service, for scraping.
                  type: object
                  properties:
                    enabled: {type: boolean, default: false}
                    port: {type: integer, format: int32, minimum: 1024, maximum: 65535, default: 9100}
                paused: {type: boolean}
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                readyReplicas: {type: integer, format: int32}
                phase: {type: string, enum: [Progressing, Running, Paused]}
                lastChecked: {type: string, format: date-time}
                passes: {type: integer, format: int64}
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, lastTransitionTime]
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer, format: int64}
                      lastTransitionTime: {type: string, format: date-time}
