# Each alert must be quiet for the first twenty minutes, and fire in the next twenty.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: 'up{job="neighbourcast"}'
        values: 1x20 0x20
    alert_rule_test:
      - {alertname: TrackerDown, eval_time: 19m, exp_alerts: []}
      - alertname: TrackerDown
        eval_time: 39m
        exp_alerts:
          - exp_labels: {job: neighbourcast, severity: critical}
            exp_annotations:
              summary: The tracker does not answer.
  - interval: 1m
    input_series:
      - series: 'neighbourcast_start_time_seconds'
        values: 1000x30 2860x30
    alert_rule_test:
      - {alertname: TrackerRestarted, eval_time: 19m, exp_alerts: []}
      - alertname: TrackerRestarted
        eval_time: 39m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The tracker has restarted. If nobody meant it to, its log gives the cause.
      - {alertname: TrackerRestarted, eval_time: 59m, exp_alerts: []}
  - interval: 1m
    input_series:
      - series: 'neighbourcast_unlinked_shards{shard="1"}'
        values: 0x20 3x20
    alert_rule_test:
      - {alertname: ShardsUnlinked, eval_time: 19m, exp_alerts: []}
      - alertname: ShardsUnlinked
        eval_time: 39m
        exp_alerts:
          - exp_labels: {shard: "1", severity: critical}
            exp_annotations:
              summary: A shard cannot reach others of its cluster. Check the ports, --cluster-ip and the secrets.
  - interval: 1m
    input_series:
      - series: 'neighbourcast_etcd_up'
        values: 1x20 0x20
    alert_rule_test:
      - {alertname: EtcdDown, eval_time: 19m, exp_alerts: []}
      - alertname: EtcdDown
        eval_time: 39m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The tracker cannot use etcd. Its log gives the cause.
  - interval: 1m
    input_series:
      - series: 'neighbourcast_store_up'
        values: 1x20 0x20
    alert_rule_test:
      - {alertname: StoreDown, eval_time: 19m, exp_alerts: []}
      - alertname: StoreDown
        eval_time: 39m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Objects cannot be stored, so requests about them fail.
  - interval: 1m
    input_series:
      - series: 'neighbourcast_refusals_by_reason_total{shard="1",reason="full"}'
        values: 0x20 1+1x20
    alert_rule_test:
      - {alertname: ShardFull, eval_time: 19m, exp_alerts: []}
      - alertname: ShardFull
        eval_time: 39m
        exp_alerts:
          - exp_labels: {shard: "1", severity: critical}
            exp_annotations:
              summary: A shard has turned players away for being full.
  - interval: 1m
    input_series:
      - series: 'neighbourcast_refusals_by_reason_total{shard="1",reason="ticket"}'
        values: 0+5x20 100+200x20
    alert_rule_test:
      - {alertname: ManyRefusals, eval_time: 19m, exp_alerts: []}
      - alertname: ManyRefusals
        eval_time: 39m
        exp_alerts:
          - exp_labels: {reason: ticket, severity: warning}
            exp_annotations:
              summary: Many joins are refused. A secret or an issuer's key may have been withdrawn too soon.
  - interval: 1m
    input_series:
      - series: 'neighbourcast_removals_total{shard="1",reason="too_fast"}'
        values: 0x20 5+5x20
    alert_rule_test:
      - {alertname: ManyExpulsions, eval_time: 19m, exp_alerts: []}
      - alertname: ManyExpulsions
        eval_time: 39m
        exp_alerts:
          - exp_labels: {reason: too_fast, severity: warning}
            exp_annotations:
              summary: Many peers are being removed for breaking a limit. Either they cheat, or the limit is too tight.
