# Written by `deadair init`. Put the files of grafana/dashboards/ at the path below.
apiVersion: 1
providers:
  - name: deadair
    type: file
    folder: deadair
    options:
      path: /var/lib/grafana/dashboards/deadair
