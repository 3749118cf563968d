# Generated from operator/grantry/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cities.grantry.dev
spec:
  group: grantry.dev
  scope: Namespaced
  names:
    kind: City
    singular: city
    plural: cities
    shortNames:
    - cty
    categories:
    - grantry
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Phase
      type: string
      jsonPath: .status.phase
      priority: 0
    - name: Pool
      type: string
      jsonPath: .status.printed.budget
      priority: 0
    - name: Available
      type: string
      jsonPath: .status.printed.available
      priority: 0
    - name: Reserved
      type: string
      jsonPath: .status.printed.reserved
      priority: 0
    - name: Spent
      type: string
      jsonPath: .status.printed.spent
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
    - jsonPath: .status.phase
    schema:
      openAPIV3Schema:
        description: Labs, and the one pool of credit that pays for their work.
        type: object
        required:
        - spec
        properties:
          spec:
            properties:
              pool:
                description: 'Dollars: the most that this city may ever spend, in total.'
                maximum: 1000000000
                minimum: 0
                type: number
              suspend:
                description: Stops all spending, and keeps the work to resume later.
                type: boolean
                default: false
              direction:
                maxLength: 20000
                minLength: 1
                type: string
                description: One broad research aim, shown to every investigator.
              models:
                properties:
                  investigator:
                    maxLength: 128
                    minLength: 1
                    type: string
                    description: Writes proposals and declines.
                  judge:
                    maxLength: 128
                    minLength: 1
                    type: string
                    description: Scores proposals.
                  researcher:
                    maxLength: 128
                    minLength: 1
                    type: string
                    description: Does the funded work.
                  inspector:
                    maxLength: 128
                    minLength: 1
                    type: string
                    description: Audits runs.
                type: object
                description: Names from the chart's `models`. Each defaults to its `defaultModel`.
                default: {}
              review:
                properties:
                  judges:
                    description: The panel. Each judge scores each proposal alone.
                    items:
                      properties:
                        name:
                          description: The judge's name on its reviews.
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: must be lower-case letters, digits and '-'
                            rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                        question:
                          description: The one question that this judge answers about each proposal.
                          maxLength: 500
                          minLength: 1
                          type: string
                        persona:
                          maxLength: 4000
                          type: string
                          description: Who the judge is.
                        weight:
                          description: The judge's weight in the mean. A mayor's review weighs 1.
                          exclusiveMinimum: true
                          maximum: 1000
                          type: number
                          default: 1
                          minimum: 0
                        model:
                          maxLength: 128
                          minLength: 1
                          type: string
                          description: 'One of the chart''s `models`. Default: the city''s judge model.'
                      required:
                      - name
                      - question
                      type: object
                      x-kubernetes-validations:
                      - message: the name mayor is kept for mayorReviews
                        rule: self.name != 'mayor'
                      - message: the name triage is kept for review.triage
                        rule: self.name != 'triage'
                    maxItems: 16
                    minItems: 1
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                    default:
                    - name: method
                      question: Does the method support the claim?
                      weight: 1.0
                    - name: value
                      question: Is the work worth its cost?
                      weight: 1.0
                    - name: boldness
                      question: Is this a bet worth taking?
                      weight: 1.0
                  minimumScore:
                    description: Proposals below this weighted mean, of 100, are not funded.
                    maximum: 100
                    minimum: 0
                    type: number
                    default: 50
                  reputation:
                    description: Whether judges see the author and the author's reputation.
                    enum:
                    - Hidden
                    - Visible
                    type: string
                    default: Hidden
                  lotteryBand:
                    description: Points either side of the funding line within which the order is drawn by lot.
                    maximum: 100
                    minimum: 0
                    type: number
                    default: 0
                  triage:
                    properties:
                      keep:
                        description: How many proposals go on to the panel. With no more than this, there is no
                          triage.
                        maximum: 100000
                        minimum: 1
                        type: integer
                      question:
                        description: Asked once of the opening of each proposal.
                        maxLength: 500
                        minLength: 1
                        type: string
                        default: Does this deserve a full review?
                      model:
                        maxLength: 128
                        minLength: 1
                        type: string
                        description: 'One of the chart''s `models`, best a cheap one. Default: the city''s judge
                          model.'
                    required:
                    - keep
                    type: object
                    description: One short, blind reading of each proposal decides which of them the panel reviews.
                  duplicateSimilarity:
                    description: Two proposals that share this fraction of their words are the same work, and one
                      at most is funded.
                    maximum: 1
                    minimum: 0.5
                    type: number
                    default: 0.7
                type: object
                x-kubernetes-validations:
                - message: Visible reputation needs a lotteryBand above 0
                  rule: self.?reputation.orValue('Hidden') != 'Visible' || self.?lotteryBand.orValue(0.0) > 0.0
                description: How proposals are scored and funded.
                default:
                  judges:
                  - name: method
                    question: Does the method support the claim?
                    weight: 1.0
                  - name: value
                    question: Is the work worth its cost?
                    weight: 1.0
                  - name: boldness
                    question: Is this a bet worth taking?
                    weight: 1.0
                  minimumScore: 50.0
                  reputation: Hidden
                  lotteryBand: 0.0
                  duplicateSimilarity: 0.7
              rewardNegativeResults:
                description: Whether a cleared negative result adds to reputation as a positive one does.
                type: boolean
                default: true
              conferences:
                properties:
                  every:
                    maxLength: 48
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration above zero, such as 90s, 1h30m or 7d
                      rule: self.matches('^([0-9]{1,4}([.][0-9]{1,3})?d)?([0-9]{1,5}([.][0-9]{1,3})?h)?([0-9]{1,6}([.][0-9]{1,3})?m)?([0-9]{1,8}s)?$')
                        && self.matches('[1-9]')
                    description: Results reach other labs at this interval. Unset, they do as soon as they are cleared.
                  request:
                    maxLength: 100
                    minLength: 1
                    type: string
                    description: Any new value calls a conference now. `kubectl grantry conference hold` sets it.
                  readings:
                    description: How many of other labs' papers each investigator reads and takes notes on.
                    maximum: 20
                    minimum: 0
                    type: integer
                    default: 5
                  budget:
                    description: Dollars that a conference may cost for each paper and each investigator. At 0 it
                      only publishes.
                    maximum: 1000000000
                    minimum: 0
                    type: number
                    default: 0.25
                type: object
                description: When results are published to other labs.
                default:
                  readings: 5
                  budget: 0.25
              memory:
                properties:
                  budget:
                    description: Dollars that an update of a knowledge base may cost, on average. At 0 there are
                      none.
                    maximum: 1000000000
                    minimum: 0
                    type: number
                    default: 0.25
                  literature:
                    description: Whether each lab searches the literature for a call, where the chart and `network`
                      allow it.
                    type: boolean
                    default: true
                type: object
                description: What investigators learn from outcomes, and read before they decide.
                default:
                  budget: 0.25
                  literature: true
              network:
                properties:
                  access:
                    description: None reaches nothing, Listed only `allow`, and Public any public address.
                    enum:
                    - None
                    - Listed
                    - Public
                    type: string
                    default: None
                  allow:
                    description: URL prefixes or globs that are open under Listed.
                    items:
                      maxLength: 512
                      type: string
                      x-kubernetes-validations:
                      - message: 'must be ASCII with no space or ''#'': percent-encode other characters'
                        rule: self.matches('^[!"$-~]+$')
                      - message: must start with a host, as in example.org/path, or be a glob, as in *some*words*
                        rule: self.matches('(?i)^(https?://)?([-a-z0-9_.]*[*]|([-a-z0-9_]+[.])+[-a-z0-9]+[.]?(:[0-9]+)?([/?]|$))')
                      - message: must use '%' only to encode another character, as in %20
                        rule: self.matches('(?i)^([^%]|%([013-9a-f][0-9a-f]|2[0-46-9a-f]))*$')
                    maxItems: 2000
                    type: array
                  block:
                    description: URL prefixes or globs that are refused in every mode.
                    items:
                      maxLength: 512
                      type: string
                      x-kubernetes-validations:
                      - message: 'must be ASCII with no space or ''#'': percent-encode other characters'
                        rule: self.matches('^[!"$-~]+$')
                      - message: must start with a host, as in example.org/path, or be a glob, as in *some*words*
                        rule: self.matches('(?i)^(https?://)?([-a-z0-9_.]*[*]|([-a-z0-9_]+[.])+[-a-z0-9]+[.]?(:[0-9]+)?([/?]|$))')
                      - message: must use '%' only to encode another character, as in %20
                        rule: self.matches('(?i)^([^%]|%([013-9a-f][0-9a-f]|2[0-46-9a-f]))*$')
                    maxItems: 2000
                    type: array
                type: object
                description: Which URLs runs may reach.
                default:
                  access: None
            required:
            - pool
            type: object
            description: What the mayor has decided.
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
                - Active
                - Suspended
                - Overcommitted
                type: string
                description: Where the city stands.
              credit:
                properties:
                  pool:
                    description: 'The pool in force: `spec.pool`, or less under the namespace''s `maxPool`.'
                    type: number
                  available:
                    description: pool - reserved - spent. Below zero the city is Overcommitted.
                    type: number
                  reserved:
                    description: Dollars set aside for calls and grants, and not yet spent.
                    type: number
                  spent:
                    description: Dollars spent since the city's name was first used.
                    type: number
                type: object
                description: The ledger's balance.
              countedAt:
                format: date-time
                type: string
                description: When `credit.spent` last changed, by the database's clock. It shows a ledger that has
                  gone back.
              memory:
                properties:
                  reason:
                    description: How it stands, or what it waits for.
                    type: string
                  message:
                    description: The same, for a person.
                    type: string
                  spent:
                    description: Dollars that it has cost the pool. They are no part of a call's budget.
                    type: number
                required:
                - reason
                - message
                type: object
                description: The updates of knowledge bases.
              conferences:
                properties:
                  reason:
                    description: How it stands, or what it waits for.
                    type: string
                  message:
                    description: The same, for a person.
                    type: string
                  spent:
                    description: Dollars that it has cost the pool. They are no part of a call's budget.
                    type: number
                  held:
                    description: Conferences that have ended.
                    type: integer
                  inSession:
                    description: Whether another has been convened, and has not ended.
                    type: boolean
                  publishedAt:
                    format: date-time
                    type: string
                    description: When the latest published its proceedings. Unset while its authors present.
                  nextAt:
                    format: date-time
                    type: string
                    description: When the next is due. Unset while no paper waits for one.
                  request:
                    type: string
                    description: The last `conferences.request` that was acted on.
                required:
                - reason
                - message
                type: object
                description: What was held, and what the next waits for.
              printed:
                description: The balance as text.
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
