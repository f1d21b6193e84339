# In each test, one subject must alert and the others must not.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="m", instance="a"}', values: 1 1 0x20}
      - {series: 'millrace_build_info{job="m", instance="a"}', values: 1 1 stale}
      - {series: 'up{job="other", instance="b"}', values: 0x22}
      - {series: 'millrace_records_up{instance="c"}', values: 1 0x9}
      - {series: 'millrace_records_up{instance="d"}', values: 1x10}
    alert_rule_test:
      - alertname: MillraceEtcdAway
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, instance: c}
            exp_annotations: {summary: Millrace at c does not reach etcd}
      - {alertname: MillraceDown, eval_time: 3m}
      - alertname: MillraceDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: m, instance: a}
            exp_annotations: {summary: Millrace at a does not answer}

  - interval: 15s
    input_series:
      - {series: 'millrace_job_state{job_name="shop", state="failed"}', values: 1x9 0 1x9}
      - {series: 'millrace_job_state{job_name="blip", state="failed"}', values: 0x11 1 0x9}
    alert_rule_test:
      - alertname: MillraceJobFailed
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job_name: shop}
            exp_annotations: {summary: shop has failed}

  - interval: 1m
    input_series:
      - {series: 'millrace_job_state{job_name="shop", state="starting"}', values: 1x20}
      - {series: 'millrace_job_state{job_name="quick", state="starting"}', values: 1x5 0x15}
    alert_rule_test:
      - alertname: MillraceJobNotStarting
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, job_name: shop}
            exp_annotations: {summary: shop has been starting for ten minutes}

  - interval: 1m
    input_series:
      - {series: 'millrace_job_state{job_name="shop", state="running"}', values: 1x10}
      - {series: 'millrace_sink_up{job_name="shop", sink="Jdbc"}', values: 0x10}
      - {series: 'millrace_sink_up{job_name="shop", sink="Kafka"}', values: 1x10}
      - {series: 'millrace_lag_seconds{job_name="shop", sink="Jdbc"}', values: 0+60x10}
      - {series: 'millrace_lag_seconds{job_name="shop", sink="Kafka"}', values: 0x10}
      - {series: 'millrace_binlog_headroom_seconds{job_name="shop", sink="Jdbc"}', values: 86400x10}
      - {series: 'millrace_job_state{job_name="resting", state="running"}', values: 0x10}
      - {series: 'millrace_job_state{job_name="resting", state="paused"}', values: 1x10}
      - {series: 'millrace_sink_up{job_name="resting", sink="Jdbc"}', values: 0x10}
      - {series: 'millrace_lag_seconds{job_name="resting", sink="Jdbc"}', values: 9000+60x10}
      - {series: 'millrace_binlog_headroom_seconds{job_name="resting", sink="Jdbc"}', values: 4200-60x10}
    alert_rule_test:
      - alertname: MillraceSinkDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job_name: shop, sink: Jdbc}
            exp_annotations: {summary: No changes of shop reach Jdbc}
      - {alertname: MillraceLagHigh, eval_time: 6m}
      - alertname: MillraceLagHigh
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job_name: shop, sink: Jdbc}
            exp_annotations: {summary: Jdbc of shop is 10m 0s behind}
      - alertname: MillraceHeadroomLow
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job_name: resting, sink: Jdbc}
            exp_annotations: {summary: In 1h 0m 0s the source may drop what resting needs next}

  - interval: 1m
    input_series:
      - {series: 'millrace_dead_letters_total{job_name="shop", sink="Jdbc"}', values: 0 0 3x20}
      - {series: 'millrace_alerts_firing{kind="comparison"}', values: 0x4 1x10}
      - {series: 'millrace_alerts_firing{kind="lag"}', values: 1x20}
      - {series: 'millrace_alert_messages_total{contact="chat", outcome="failed"}', values: 0+1x20}
      - {series: 'millrace_alert_messages_total{contact="chat", outcome="sent"}', values: 0x20}
      - {series: 'millrace_alert_messages_total{contact="mail", outcome="failed"}', values: 0 1x20}
      - {series: 'millrace_alert_messages_total{contact="mail", outcome="sent"}', values: 0 0 1x20}
    alert_rule_test:
      - alertname: MillraceDeadLetters
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job_name: shop, sink: Jdbc}
            exp_annotations: {summary: shop sets changes aside that Jdbc cannot take}
      - {alertname: MillraceDeadLetters, eval_time: 15m}
      - {alertname: MillraceComparisonFailed, eval_time: 3m}
      - alertname: MillraceComparisonFailed
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Jobs whose last comparison found differences or failed: 1"}
      - alertname: MillraceContactUnreachable
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, contact: chat}
            exp_annotations: {summary: Millrace cannot send alerts to chat}
