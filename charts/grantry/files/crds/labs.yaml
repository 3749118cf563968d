# Generated from operator/grantry/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: labs.grantry.dev
spec:
  group: grantry.dev
  scope: Namespaced
  names:
    kind: Lab
    singular: lab
    plural: labs
    shortNames:
    - lb
    categories:
    - grantry
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: City
      type: string
      jsonPath: .spec.city
      priority: 0
    - name: Phase
      type: string
      jsonPath: .status.phase
      priority: 0
    - name: Won
      type: string
      jsonPath: .status.printed.budget
      priority: 0
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
      priority: 0
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
      priority: 0
    selectableFields:
    - jsonPath: .spec.city
    - jsonPath: .status.phase
    schema:
      openAPIV3Schema:
        description: A mandate, and the investigators who work under it.
        type: object
        required:
        - spec
        properties:
          spec:
            properties:
              city:
                description: The City that the lab belongs to.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of an object: lower-case letters, digits, ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
              mandate:
                description: The lab's field.
                maxLength: 20000
                minLength: 1
                type: string
              investigators:
                description: Each decides alone whether to answer a call.
                items:
                  properties:
                    name:
                      description: A stable identity, unique in the lab.
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - message: must be lower-case letters, digits and '-'
                        rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                    role:
                      description: Mavericks take long shots, followers extend what works, and skeptics test others'
                        results.
                      enum:
                      - Maverick
                      - Follower
                      - Skeptic
                      type: string
                    riskTolerance:
                      description: 0 stays on the lab's mandate, 1 roams freely.
                      maximum: 1
                      minimum: 0
                      type: number
                      default: 0.5
                    approach:
                      maxLength: 4000
                      type: string
                      description: How this investigator likes to work.
                    external:
                      description: A person or an outside agent, who applies its own Proposals.
                      type: boolean
                      default: false
                  required:
                  - name
                  - role
                  type: object
                  x-kubernetes-map-type: atomic
                maxItems: 1000
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - city
            - mandate
            - investigators
            type: object
            description: The lab's field and people.
          status:
            properties:
              observedGeneration:
                description: The generation that this status describes; -1 until the controller has seen the object.
                type: integer
              conditions:
                description: Ready says whether the object is in order or, if not, what it waits for.
                items:
                  properties:
                    type:
                      description: Ready, or Reconciling or Stalled while they are true.
                      maxLength: 316
                      type: string
                    status:
                      description: Whether the condition holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: The cause, in CamelCase.
                      maxLength: 1024
                      type: string
                    message:
                      description: The cause, and what would change it, for a person.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation that the condition describes.
                      type: integer
                    lastTransitionTime:
                      description: When `status` last flipped.
                      format: date-time
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - observedGeneration
                  - lastTransitionTime
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              phase:
                type: string
                description: Set once the lab's city exists.
                enum:
                - Active
              investigators:
                description: What each investigator has earned.
                items:
                  properties:
                    name:
                      description: The investigator.
                      type: string
                    reputation:
                      description: From 0 to 1; 0.5 with no record.
                      type: number
                    creditWon:
                      description: Dollars granted to this investigator's proposals.
                      type: number
                    contributions:
                      additionalProperties:
                        type: integer
                      description: How many cleared results were an Improvement, NegativeResult, FailedPrediction
                        or Verification.
                      type: object
                  required:
                  - name
                  - reputation
                  - creditWon
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              creditWon:
                type: number
                description: Dollars granted to the lab's proposals.
              printed:
                description: The credit won as text.
                properties:
                  budget:
                    type: string
                    description: The pool, budget or cost.
                  available:
                    type: string
                    description: What is available.
                  reserved:
                    type: string
                    description: What is reserved.
                  spent:
                    type: string
                    description: What is spent.
                  score:
                    type: string
                    description: A run's normalized score.
                type: object
            type: object
            description: What the controller last saw.
            default:
              observedGeneration: -1
            x-kubernetes-map-type: atomic
