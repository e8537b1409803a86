# Each rule is one query and a threshold. Fit the thresholds to your pool.
groups:
  - name: kuntur
    rules:
      - alert: KunturMachineDown
        expr: up{job="kuntur"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The master at {{ $labels.instance }} does not answer."
          description: "Run 'kuntur metrics' there, and read its MasterLog."

      - alert: KunturDaemonDown
        expr: kuntur_daemon_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.daemon }} at {{ $labels.instance }} is down or hangs."
          description: "The MasterLog there says why it ended, and the daemon's own log says more."

      - alert: KunturDaemonRestarting
        expr: increase(kuntur_daemon_restarts_total[15m]) > 3
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.daemon }} at {{ $labels.instance }} keeps dying."
          description: "Read its log and its parent's. SIGKILL often means that memory ran out."

      - alert: KunturSpoolFull
        expr: kuntur_spool_full == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No job starts from {{ $labels.instance }}, since the disk of SPOOL is full."
          description: "Free some space there."

      - alert: KunturNoMachines
        expr: sum by (instance) (kuntur_pool_slots) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The collector at {{ $labels.instance }} has no slots."
          description: "Read the StartLog of an execute machine. A pool that has only pilots needs no such alert."

      - alert: KunturSlowCommits
        expr: histogram_quantile(0.9, sum by (instance, daemon, le) (rate(kuntur_commit_seconds_bucket[5m]))) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.daemon }} at {{ $labels.instance }} waits long for its disk."
          description: "Put SPOOL on a faster disk, or on one of its own."

      - alert: KunturEventLoopLag
        expr: histogram_quantile(0.9, sum by (instance, daemon, le) (rate(kuntur_event_loop_lag_seconds_bucket{daemon!~"shadow|starter|gridjobs"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.daemon }} at {{ $labels.instance }} can't keep up."
          description: "See whether it lacks CPU time, or its machine swaps."

      - alert: KunturSlowCycles
        expr: histogram_quantile(0.9, sum by (instance, le) (rate(kuntur_negotiation_cycle_seconds_bucket[15m]))) > 15
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Negotiation cycles at {{ $labels.instance }} take over 15 s."
          description: "Look for very many kinds of job, or policies that read the clock."

      - alert: KunturRunsLost
        expr: increase(kuntur_runs_ended_total{outcome="lost"}[15m]) > 10
        labels: {severity: warning}
        annotations:
          summary: "Machines keep losing the jobs of {{ $labels.instance }}."
          description: "The SchedLog names the slots and the causes."

      - alert: KunturTransfersFailing
        expr: increase(kuntur_transfer_failures_total[15m]) > 50
        labels: {severity: warning}
        annotations:
          summary: "Many {{ $labels.direction }} transfers of {{ $labels.instance }} fail."
          description: "'condor_q -allusers -hold' shows why."

      - alert: KunturInternalErrors
        expr: increase(kuntur_rpc_errors_total{code="internal", daemon!~"shadow|starter|gridjobs"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Calls fail inside the {{ $labels.daemon }} at {{ $labels.instance }}."
          description: "Its log has the traceback."

      - alert: KunturCallsRefused
        expr: sum by (instance, daemon) (rate(kuntur_rpc_errors_total{code=~"permission_denied|resource_exhausted", daemon!~"shadow|starter|gridjobs"}[5m])) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.daemon }} at {{ $labels.instance }} keeps refusing calls."
          description: "Its log names the callers."

      - alert: KunturPilotSiteFailing
        expr: kuntur_pilot_site_failing == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The pilot site {{ $labels.site }} supplies no workers."
          description: "'kuntur pilots list' shows its error."
