# What render/html_report puts into each page. The scripts run in this order.
function(headroom_embed_report_page target)
  headroom_embed(${target} page_files FROM ${PROJECT_SOURCE_DIR}/render/page
    FILES page.html zoom_bar.html figure.html page.css
          elements.js series.js labels.js figure.js plot.js tooltip.js timeline.js)
  find_path(CHART_JS_DIR chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
  headroom_embed(${target} chart_js_files FROM ${CHART_JS_DIR} FILES chart.min.js)
endfunction()
