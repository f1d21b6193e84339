# Prometheus rules for Millrace. `promtool test rules alerts_test.yml` tests them.
# Rules on a job leave out the node, so that an alert goes on when the job moves.
groups:
  - name: millrace
    rules:
      - alert: MillraceDown
        expr: up == 0 and on (job, instance) last_over_time(millrace_build_info[1d])
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Millrace at {{ $labels.instance }} does not answer"

      - alert: MillraceEtcdAway
        expr: millrace_records_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Millrace at {{ $labels.instance }} does not reach etcd"

      - alert: MillraceJobFailed
        # A job that is tried again leaves the state for moments.
        expr: max by (job_name) (avg_over_time(millrace_job_state{state="failed"}[2m])) > 0.5
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job_name }} has failed"

      - alert: MillraceJobNotStarting
        expr: max by (job_name) (millrace_job_state{state="starting"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job_name }} has been starting for ten minutes"

      - alert: MillraceSinkDown
        expr: |
          min by (job_name, sink) (millrace_sink_up) == 0
          and on (job_name) millrace_job_state{state=~"running|copying"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No changes of {{ $labels.job_name }} reach {{ $labels.sink }}"

      - alert: MillraceLagHigh
        expr: |
          max by (job_name, sink) (millrace_lag_seconds) > 300
          unless on (job_name) millrace_job_state{state=~"paused|failed"} == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.sink }} of {{ $labels.job_name }} is {{ $value | humanizeDuration }} behind"

      - alert: MillraceHeadroomLow
        expr: min by (job_name, sink) (millrace_binlog_headroom_seconds) < 6 * 3600
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "In {{ $value | humanizeDuration }} the source may drop what {{ $labels.job_name }} needs next"

      - alert: MillraceDeadLetters
        expr: sum by (job_name, sink) (increase(millrace_dead_letters_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job_name }} sets changes aside that {{ $labels.sink }} cannot take"

      - alert: MillraceComparisonFailed
        expr: sum(millrace_alerts_firing{kind="comparison"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "Jobs whose last comparison found differences or failed: {{ $value }}"

      - alert: MillraceContactUnreachable
        expr: |
          sum by (contact) (increase(millrace_alert_messages_total{outcome="failed"}[15m])) > 0
          unless sum by (contact) (increase(millrace_alert_messages_total{outcome="sent"}[15m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Millrace cannot send alerts to {{ $labels.contact }}"
