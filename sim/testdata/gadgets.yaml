apiVersion: v1
kind: List
items:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: gadgets.example.com, annotations: {cert-manager.io/inject-ca-from: system/serving}}
    spec:
      group: example.com
      names: {kind: Gadget, plural: gadgets}
      scope: Namespaced
      conversion:
        strategy: Webhook
        webhook: {clientConfig: {service: {namespace: system, name: hooks, path: /convert}}, conversionReviewVersions: [v1]}
      versions:
        - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}
        - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, properties: {count: {type: integer}}}}}
