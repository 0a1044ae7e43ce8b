# Grafana fills in the variables from its environment.
apiVersion: 1
datasources:
  - name: pqdns
    uid: pqdns
    type: grafana-postgresql-datasource
    url: ${PQDNS_DB_HOST}:${PQDNS_DB_PORT}
    user: grafana
    isDefault: true
    editable: false
    secureJsonData:
      password: $PQDNS_GRAFANA_PASSWORD
    jsonData:
      database: pqdns
      sslmode: disable
      postgresVersion: 1500
      # Below the role's own limit of ten.
      maxOpenConns: 8
  - name: Prometheus
    uid: prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    editable: false
