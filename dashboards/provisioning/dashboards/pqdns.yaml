apiVersion: 1
providers:
  - name: pqdns
    type: file
    allowUiUpdates: false
    options:
      # Where dashboards/json is to be mounted.
      path: /etc/grafana/dashboards
