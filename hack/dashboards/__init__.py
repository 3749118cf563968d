"""The Grafana dashboards that the chart ships."""
