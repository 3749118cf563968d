{{- /* Limits on Grantry's own credentials that hold even if someone widens their RBAC. */}}
{{- $prefix := include "grantry.runNamespacePrefix" . -}}

{{ include "grantry.policyOnOurselves" (list . "credit") }}
  matchConstraints:
    resourceRules:
      # Not their /status, through which the API server changes nothing else.
      - {apiGroups: [grantry.dev], apiVersions: ["*"], operations: ["*"], resources: ["*"]}
  validations:
    # Metadata too: giving a City an owner would have the garbage collector delete it.
    - expression: request.resource.resource != 'cities'
      message: Only people may create, change or delete a City.
      reason: Forbidden
    - expression: >-
        request.operation == 'UPDATE' || request.resource.resource in ['proposals', 'grants', 'researchruns'] ||
        (request.operation == 'DELETE' && request.resource.resource == 'passes')
      message: Grantry creates only Proposals, Grants and ResearchRuns, and deletes only those and Passes.
      reason: Forbidden
    - expression: >-
        request.operation != 'UPDATE' || (object.spec == oldObject.spec &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences)
      message: Grantry never changes the spec or the owners of an object that exists.
      reason: Forbidden
---
{{ include "grantry.policy" (list . "city-homes") }}
  matchConstraints:
    resourceRules:
      - {apiGroups: [grantry.dev], apiVersions: ["*"], operations: [CREATE], resources: [cities]}
  validations:
    - expression: "!request.namespace.startsWith('{{ $prefix }}')"
      message: A City cannot live in a namespace named {{ $prefix }}*, which Grantry may delete.
      reason: Forbidden
---
{{ include "grantry.policy" (list . "uploads") }}
  matchConstraints:
    resourceRules:
      - {apiGroups: [grantry.dev], apiVersions: ["*"], operations: [CREATE], resources: [passes]}
  validations:
    - expression: >-
        !object.?spec.?uploads.orValue(false) ||
        authorizer.group('grantry.dev').resource('researchtasks').namespace(request.namespace)
        .check('create').allowed()
      message: Only someone who may create ResearchTasks in this namespace may upload files to it.
      reason: Forbidden
---
{{ include "grantry.policyOnOurselves" (list . "workloads") }}
  matchConstraints:
    resourceRules:
      - {apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*/*"]}
    excludeResourceRules:
      - {apiGroups: [grantry.dev], apiVersions: ["*"], operations: ["*"], resources: ["*/*"]}
      - {apiGroups: ["", events.k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [events]}
      - {apiGroups: [""], apiVersions: ["*"], operations: [CREATE, DELETE], resources: [namespaces, persistentvolumes]}
  variables:
    - name: ownLease
      expression: >-
        request.resource.group == 'coordination.k8s.io' &&
        request.?namespace.orValue('') == '{{ .Release.Namespace }}' &&
        request.?name.orValue('') == '{{ .Release.Name }}-controller'
    - name: generatedSecret
      expression: >-
        request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ .Release.Name }}-setup' &&
        request.operation == 'CREATE' && request.resource.resource == 'secrets' &&
        request.?namespace.orValue('') == '{{ .Release.Namespace }}' &&
        request.?name.orValue('') in ['{{ .Release.Name }}-postgresql', '{{ .Release.Name }}-proxy-ca']
    - name: inRunNamespace
      expression: >-
        request.resource.group in ['', 'batch', 'networking.k8s.io'] &&
        request.resource.resource != 'namespaces' && request.?namespace.orValue('') != '' &&
        {{- include "grantry.isRunNamespace" "namespaceObject.metadata" | nindent 8 }}
  validations:
    - expression: variables.ownLease || variables.generatedSecret || variables.inRunNamespace
      message: Grantry writes workloads only, and only in the namespaces that it made for runs.
      reason: Forbidden
---
{{ include "grantry.policyOnOurselves" (list . "namespaces") }}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: ["*"], operations: [CREATE, DELETE], resources: [namespaces]}
  variables:
    - name: metadata
      expression: "dyn(request.operation == 'CREATE' ? object : oldObject).metadata"
  validations:
    - expression: >-
        {{- include "grantry.isRunNamespace" "variables.metadata" | nindent 8 }}
      message: >-
        Grantry creates and deletes only namespaces named {{ $prefix }}* that are labelled as its own
        and enforce the restricted Pod Security level.
      reason: Forbidden
---
{{ include "grantry.policyOnOurselves" (list . "datasets") }}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: ["*"], operations: [CREATE, DELETE], resources: [persistentvolumes]}
  variables:
    - name: spec
      expression: "dyn(request.operation == 'CREATE' ? object : oldObject).spec"
  validations:
    - expression: >-
        variables.spec.accessModes == ['ReadOnlyMany'] &&
        variables.spec.persistentVolumeReclaimPolicy == 'Retain' &&
        variables.spec.?claimRef.?namespace.orValue('').startsWith('{{ $prefix }}')
      message: Grantry's volumes are ReadOnlyMany, keep their data, and are bound into a namespace for runs.
      reason: Forbidden
    - expression: >-
        request.operation == 'DELETE'
        {{- range .Values.datasets }}
        || ({{ include "grantry.isDataset" . }})
        {{- end }}
      message: Grantry makes volumes only from the chart's datasets, read-only.
      reason: Forbidden
