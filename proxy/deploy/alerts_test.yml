# For "promtool test rules".
rule_files: [alerts.yml]
tests:
  - name: each alert fires on its fault
    interval: 1m
    input_series:
      - series: up{instance="proxy", job="tightwire"}
        values: 0+0x60
      - series: tightwire_sessions{instance="proxy"}
        values: 95+0x60
      - series: tightwire_sessions_limit{instance="proxy"}
        values: 100+0x60
      - series: tightwire_last_reload_failed{instance="proxy"}
        values: 1+0x60
      - series: tightwire_drops_total{instance="proxy", reason="address_limit"}
        values: 0+6x60
      - series: tightwire_drops_total{instance="proxy", reason="send_failed"}
        values: 0+600x60
      - series: tightwire_packets_total{instance="proxy", direction="to_server"}
        values: 0+6000x60
      - series: tightwire_packets_skipped_total{instance="proxy"}
        values: 0+600x60
      - series: tightwire_packets_reordered_total{instance="proxy"}
        values: 0+60x60
      - series: tightwire_datagrams_total{instance="proxy", direction="to_server"}
        values: 0+6000x60
      - series: tightwire_escapes_total{instance="proxy", field="game.Entity.position"}
        values: 0+3000x60
      - series: tightwire_raw_datagrams_total{instance="proxy"}
        values: 0+3000x60
    alert_rule_test:
      - alertname: TightwireDown
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: critical, instance: proxy, job: tightwire}
            exp_annotations:
              summary: "proxy does not answer on its admin port."
      - alertname: TightwireRefusingPlayers
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: critical, instance: proxy, reason: address_limit}
            exp_annotations:
              summary: "proxy refuses new sessions: address_limit."
      - alertname: TightwireNearSessionLimit
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, instance: proxy}
            exp_annotations:
              summary: "proxy holds over 90% of --max-sessions."
      - alertname: TightwireReloadFailed
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, instance: proxy}
            exp_annotations:
              summary: "proxy refused its new config or plan; its log has the cause."
      - alertname: TightwireDroppingTraffic
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, instance: proxy, reason: send_failed}
            exp_annotations:
              summary: "proxy drops players' traffic: send_failed."
      - alertname: TightwirePacketLoss
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, instance: proxy}
            exp_annotations:
              summary: "Over 5% of the packets from players to proxy are lost."
      - alertname: TightwireFieldEscaping
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, instance: proxy, field: game.Entity.position}
            exp_annotations:
              summary: "game.Entity.position often misses its rule on proxy; compile a new plan."
      - alertname: TightwireRawDatagrams
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, instance: proxy}
            exp_annotations:
              summary: "Over 20% of the datagrams on proxy travel raw; the plan may be stale."

  - name: junk and reordering raise no alert
    interval: 1m
    input_series:
      - series: up{instance="proxy", job="tightwire"}
        values: 1+0x60
      - series: tightwire_sessions{instance="proxy"}
        values: 50+0x60
      - series: tightwire_sessions_limit{instance="proxy"}
        values: 100+0x60
      - series: tightwire_last_reload_failed{instance="proxy"}
        values: 0+0x60
      - series: tightwire_drops_total{instance="proxy", reason="address_limit"}
        values: 0+0x60
      - series: tightwire_drops_total{instance="proxy", reason="send_failed"}
        values: 0+6x60
      - series: tightwire_drops_total{instance="proxy", reason="malformed"}
        values: 0+60000x60
      - series: tightwire_packets_total{instance="proxy", direction="to_server"}
        values: 0+6000x60
      - series: tightwire_packets_skipped_total{instance="proxy"}
        values: 0+600x60
      - series: tightwire_packets_reordered_total{instance="proxy"}
        values: 0+540x60
      - series: tightwire_datagrams_total{instance="proxy", direction="to_server"}
        values: 0+6000x60
      - series: tightwire_escapes_total{instance="proxy", field="game.Entity.position"}
        values: 0+6x60
      - series: tightwire_raw_datagrams_total{instance="proxy"}
        values: 0+60x60
    promql_expr_test:
      - expr: ALERTS
        eval_time: 1h
        exp_samples: []
