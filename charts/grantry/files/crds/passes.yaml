# Generated from operator/grantry/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: passes.grantry.dev
spec:
  group: grantry.dev
  scope: Namespaced
  names:
    kind: Pass
    singular: pass
    plural: passes
    shortNames: []
    categories: []
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {}
    additionalPrinterColumns:
    - name: Uploads
      type: boolean
      jsonPath: .spec.uploads
      priority: 0
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
      priority: 0
    selectableFields: []
    schema:
      openAPIV3Schema:
        description: Shows the clerk that someone has rights in this namespace. Named by the SHA-256 of their secret.
        type: object
        required:
        - spec
        properties:
          spec:
            properties:
              uploads:
                description: Whether the holder may also upload. Admitted only for someone who may create ResearchTasks
                  here.
                type: boolean
                default: false
            type: object
            description: What the pass allows.
        x-kubernetes-validations:
        - rule: '(has(self.spec.uploads) ? has(oldSelf.spec.uploads) && self.spec.uploads == oldSelf.spec.uploads
            : !has(oldSelf.spec.uploads))'
          message: cannot change once the pass is made
          fieldPath: .spec.uploads
