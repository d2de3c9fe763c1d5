find_file(WARPSWEEP_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
  DOC "Chart.js 3, which Debian's libjs-chart.js has")

warpsweep_library(warpsweep_web SOURCES page.cc USES warpsweep_spec_formats warpsweep_winner_formats)
# The scripts run in this order.
warpsweep_embed(warpsweep_web WebFiles
  FILES page.css ${WARPSWEEP_CHART_JS} elements.js charts.js job.js overview.js main.js)
