# Written by `deadair init`. Change deadair.yaml, not this file.
apiVersion: 1
datasources:
  - uid: deadair-prometheus
    name: Prometheus (deadair)
    type: prometheus
    access: proxy
    url: http://localhost:9090
    jsonData:
      timeInterval: 3s
      exemplarTraceIdDestinations:
        - name: trace_id
          url: http://localhost:9464/calls/$${__value.raw}
          urlDisplayLabel: Open the call in deadair
