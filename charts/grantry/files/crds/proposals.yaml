# Generated from operator/grantry/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: proposals.grantry.dev
spec:
  group: grantry.dev
  scope: Namespaced
  names:
    kind: Proposal
    singular: proposal
    plural: proposals
    shortNames:
    - prop
    categories:
    - grantry
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Call
      type: string
      jsonPath: .spec.call
      priority: 1
    - name: Lab
      type: string
      jsonPath: .spec.lab
      priority: 0
    - name: Phase
      type: string
      jsonPath: .status.phase
      priority: 0
    - name: Score
      type: number
      jsonPath: .status.score
      priority: 0
    - name: Rank
      type: integer
      jsonPath: .status.rank
      priority: 0
    - name: Cost
      type: string
      jsonPath: .status.printed.budget
      priority: 0
    - name: Title
      type: string
      jsonPath: .spec.title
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
    - jsonPath: .spec.call
    - jsonPath: .status.phase
    schema:
      openAPIV3Schema:
        description: 'An investigator''s answer to a call: a request for a grant, or an argued decline.'
        type: object
        required:
        - spec
        properties:
          spec:
            properties:
              decision:
                description: Whether this asks for a grant or argues against doing the work.
                enum:
                - Propose
                - Decline
                type: string
                default: Propose
              title:
                description: The idea, or the objection, in a line.
                maxLength: 500
                minLength: 1
                type: string
              method:
                maxLength: 20000
                minLength: 1
                type: string
                description: What will be done, and how it will be measured.
              prediction:
                maxLength: 20000
                minLength: 1
                type: string
                description: What the author expects to find.
              argument:
                maxLength: 20000
                minLength: 1
                type: string
                description: A decline's reasons.
              limits:
                properties:
                  gpus:
                    description: GPUs, all on one node.
                    maximum: 64
                    minimum: 0
                    type: integer
                    default: 0
                  gpuType:
                    maxLength: 128
                    minLength: 1
                    type: string
                    description: 'One of the chart''s `gpuTypes`. Default: its `defaultGpuType`.'
                  cpus:
                    maximum: 1024
                    minimum: 0.1
                    type: number
                    description: 'CPU cores. Default: the chart''s `runDefaults`.'
                  memory:
                    maxLength: 16
                    type: string
                    x-kubernetes-validations:
                    - message: must be a size above zero, such as 512Mi or 16Gi
                      rule: self.matches('^([0-9]{1,6}([.][0-9]{1,3})?)(Mi|Gi|Ti|M|G|T)$') && self.matches('[1-9]')
                    description: 'Memory. Default: the chart''s `runDefaults`.'
                  duration:
                    description: Time on a node. Waiting for one, and suspension, do not count.
                    maxLength: 48
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration above zero, such as 90s, 1h30m or 7d
                      rule: self.matches('^([0-9]{1,4}([.][0-9]{1,3})?d)?([0-9]{1,5}([.][0-9]{1,3})?h)?([0-9]{1,6}([.][0-9]{1,3})?m)?([0-9]{1,8}s)?$')
                        && self.matches('[1-9]')
                    default: 1h
                  modelBudget:
                    description: Dollars that the agent may spend on model calls and searches.
                    maximum: 1000000000
                    minimum: 0
                    type: number
                    default: 1
                  disk:
                    maxLength: 16
                    type: string
                    x-kubernetes-validations:
                    - message: must be a size above zero, such as 512Mi or 16Gi
                      rule: self.matches('^([0-9]{1,6}([.][0-9]{1,3})?)(Mi|Gi|Ti|M|G|T)$') && self.matches('[1-9]')
                    description: 'Size of the run''s volume. Default: the chart''s `runDefaults`.'
                type: object
                description: What the work needs. The operator works out the cost.
              cites:
                description: Papers in the city's library that this builds on.
                items:
                  maxLength: 253
                  type: string
                  x-kubernetes-validations:
                  - message: 'must be the name of an object: lower-case letters, digits, ''-'' and ''.'''
                    rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                maxItems: 64
                type: array
              verifies:
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of an object: lower-case letters, digits, ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                description: Another lab's paper that this replicates or tries to refute.
              call:
                description: The Call answered.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of an object: lower-case letters, digits, ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
              lab:
                description: The author's Lab.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of an object: lower-case letters, digits, ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
              investigator:
                description: The author.
                maxLength: 63
                type: string
                x-kubernetes-validations:
                - message: must be lower-case letters, digits and '-'
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
            required:
            - title
            - call
            - lab
            - investigator
            type: object
            x-kubernetes-validations:
            - message: a proposal needs a method and limits
              rule: self.decision != 'Propose' || (has(self.method) && has(self.limits))
            - message: a decline needs an argument
              rule: self.decision != 'Decline' || has(self.argument)
            - message: call, lab and investigator cannot change
              rule: self.call == oldSelf.call && self.lab == oldSelf.lab && self.investigator == oldSelf.investigator
            description: The answer and its author.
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
                enum:
                - Submitted
                - Scored
                - Funded
                - Rejected
                - Declined
                type: string
                description: Where the proposal stands.
              cost:
                type: number
                description: 'Dollars: compute, the model budget, setup, grading and inspection.'
              triage:
                properties:
                  judge:
                    description: The judge's name, or `mayor`.
                    type: string
                  score:
                    description: From 0 to 100.
                    type: number
                  rationale:
                    description: The judge's reasons.
                    type: string
                required:
                - judge
                - score
                - rationale
                type: object
                description: The short reading that decided whether the panel saw it.
              reviews:
                description: Each judge's score so far.
                items:
                  properties:
                    judge:
                      description: The judge's name, or `mayor`.
                      type: string
                    score:
                      description: From 0 to 100.
                      type: number
                    rationale:
                      description: The judge's reasons.
                      type: string
                  required:
                  - judge
                  - score
                  - rationale
                  type: object
                maxItems: 17
                type: array
                x-kubernetes-list-map-keys:
                - judge
                x-kubernetes-list-type: map
              score:
                type: number
                description: The weighted mean, once every judge has scored.
              handicap:
                type: number
                description: 'Points taken from `score` at the award: the `applicationCost` of the author''s recent
                  proposals.'
              resembles:
                type: string
                description: Another Proposal to this call that says nearly the same.
              rank:
                type: integer
                description: Place in the order of funding, from 1.
              grant:
                type: string
                description: The Grant that funds it.
              printed:
                description: The cost as text.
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
        x-kubernetes-validations:
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Submitted'', ''Declined''] || (has(self.spec.decision)
            ? has(oldSelf.spec.decision) && self.spec.decision == oldSelf.spec.decision : !has(oldSelf.spec.decision))'
          message: cannot change once the proposal is scored
          fieldPath: .spec.decision
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Submitted'', ''Declined''] || (has(self.spec.title)
            ? has(oldSelf.spec.title) && self.spec.title == oldSelf.spec.title : !has(oldSelf.spec.title))'
          message: cannot change once the proposal is scored
          fieldPath: .spec.title
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Submitted'', ''Declined''] || (has(self.spec.method)
            ? has(oldSelf.spec.method) && self.spec.method == oldSelf.spec.method : !has(oldSelf.spec.method))'
          message: cannot change once the proposal is scored
          fieldPath: .spec.method
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Submitted'', ''Declined''] || (has(self.spec.prediction)
            ? has(oldSelf.spec.prediction) && self.spec.prediction == oldSelf.spec.prediction : !has(oldSelf.spec.prediction))'
          message: cannot change once the proposal is scored
          fieldPath: .spec.prediction
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Submitted'', ''Declined''] || (has(self.spec.argument)
            ? has(oldSelf.spec.argument) && self.spec.argument == oldSelf.spec.argument : !has(oldSelf.spec.argument))'
          message: cannot change once the proposal is scored
          fieldPath: .spec.argument
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Submitted'', ''Declined''] || (has(self.spec.limits)
            ? has(oldSelf.spec.limits) && self.spec.limits == oldSelf.spec.limits : !has(oldSelf.spec.limits))'
          message: cannot change once the proposal is scored
          fieldPath: .spec.limits
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Submitted'', ''Declined''] || (has(self.spec.cites)
            ? has(oldSelf.spec.cites) && self.spec.cites == oldSelf.spec.cites : !has(oldSelf.spec.cites))'
          message: cannot change once the proposal is scored
          fieldPath: .spec.cites
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Submitted'', ''Declined''] || (has(self.spec.verifies)
            ? has(oldSelf.spec.verifies) && self.spec.verifies == oldSelf.spec.verifies : !has(oldSelf.spec.verifies))'
          message: cannot change once the proposal is scored
          fieldPath: .spec.verifies
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Submitted'', ''Declined''] || (has(self.spec.call)
            ? has(oldSelf.spec.call) && self.spec.call == oldSelf.spec.call : !has(oldSelf.spec.call))'
          message: cannot change once the proposal is scored
          fieldPath: .spec.call
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Submitted'', ''Declined''] || (has(self.spec.lab)
            ? has(oldSelf.spec.lab) && self.spec.lab == oldSelf.spec.lab : !has(oldSelf.spec.lab))'
          message: cannot change once the proposal is scored
          fieldPath: .spec.lab
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Submitted'', ''Declined''] || (has(self.spec.investigator)
            ? has(oldSelf.spec.investigator) && self.spec.investigator == oldSelf.spec.investigator : !has(oldSelf.spec.investigator))'
          message: cannot change once the proposal is scored
          fieldPath: .spec.investigator
