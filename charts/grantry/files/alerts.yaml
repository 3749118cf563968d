# Prometheus rules. Each keeps only Grantry's own labels, so that an alert outlasts the controller's pod.
groups:
  - name: grantry
    rules:
      - record: city:grantry_burn_dollars_per_hour:1h
        expr: >-
          3600 * sum by (namespace, city) (
            rate(grantry_city_spent_dollars_total{purpose!~"compute|checks|adjustments"}[1h])
          ) + max by (namespace, city) (grantry_city_pods_dollars_per_hour)
      - record: city:grantry_left_dollars:sum
        expr: >-
          max by (namespace, city) (
            grantry_city_available_dollars + grantry_city_reserved_dollars - grantry_city_unbilled_dollars
          )

      - alert: GrantryPoolRunningOut
        expr: >-
          (
            city:grantry_left_dollars:sum < 0.1 * max by (namespace, city) (grantry_city_pool_dollars)
            or city:grantry_left_dollars:sum < 6 * city:grantry_burn_dollars_per_hour:1h
          ) and on (namespace, city) grantry_city_pool_dollars > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The pool of {{ $labels.namespace }}/{{ $labels.city }} is running out.
          description: ${{ printf "%.2f" $value }} is left, under a tenth of the pool or six hours of spending.

      - alert: GrantryOvercommitted
        # A pool of 0 with nothing reserved is a city that its mayor has stopped.
        expr: >-
          max by (namespace, city) (
            grantry_city_available_dollars < 0 and grantry_city_pool_dollars + grantry_city_reserved_dollars > 0
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The city {{ $labels.namespace }}/{{ $labels.city }} is overcommitted.
          description: Its pool is below what is spent and reserved. Its work is suspended until the pool is raised.

      - alert: GrantryIdleGpu
        expr: max by (namespace, city, grant) (grantry_grant_idle_gpus) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The grant {{ $labels.namespace }}/{{ $labels.grant }} pays for idle GPUs.
          description: For half an hour it has had GPUs under 5% utilisation, at present {{ $value }}.

      - alert: GrantryCallStalled
        expr: max by (namespace, city, call, reason) (grantry_call_state{state="Stalled"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The call {{ $labels.namespace }}/{{ $labels.call }} needs a person.
          description: Run `kubectl grantry why call/{{ $labels.call }} -n {{ $labels.namespace }}`.

      - alert: GrantryCallIdle
        # A call may wait for people's proposals, and a suspended city is meant to wait.
        expr: >-
          max by (namespace, city, call) (grantry_call_state{state="Reconciling", reason!="AwaitingAnswers"})
          unless on (namespace, city, call) (changes(grantry_call_spent_dollars[10m]) > 0 or grantry_call_pods > 0)
          unless on (namespace, city) (grantry_objects{kind="City", reason="Suspended"} or grantry_city_pool_dollars == 0)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The call {{ $labels.namespace }}/{{ $labels.call }} has spent nothing and run nothing for an hour.
          description: Run `kubectl grantry why call/{{ $labels.call }} -n {{ $labels.namespace }}`.

      - alert: GrantrySuspiciousVerdict
        expr: max by (namespace, city) (grantry_verdicts{verdict="SUSPICIOUS", ruling="None"}) > 0
        labels: {severity: warning}
        annotations:
          summary: The inspector suspects a run in {{ $labels.namespace }}/{{ $labels.city }}.
          description: "Runs that wait for `kubectl grantry rule`: {{ $value }}."

      - alert: GrantryLedgerMismatch
        expr: max by (namespace, city) (grantry_ledger_faults > 0 or grantry_ledger_behind > 0)
        labels: {severity: critical}
        annotations:
          summary: The ledger of {{ $labels.namespace }}/{{ $labels.city }} does not add up.
          description: Run `kubectl grantry ledger -n {{ $labels.namespace }}`, and read the City's message.

      - alert: GrantryDown
        expr: absent(grantry_ledger_up == 1)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Grantry's controller or its PostgreSQL is out of reach.
          description: Until both answer, the other alerts cannot be relied on.
