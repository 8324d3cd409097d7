function(headroom_embed_report_page target)
  # What render/html_report puts into each page. The scripts run in this order.
  set(folder ${PROJECT_SOURCE_DIR}/render/page)
  headroom_embed(${target} page_files FROM ${folder}
    FILES page.html zoom_bar.html figure.html page.css report.css
          elements.js series.js labels.js figure.js plot.js tooltip.js timeline.js report.js)
  find_path(CHART_JS_DIR chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
  headroom_embed(${target} chart_js_files FROM ${CHART_JS_DIR} FILES chart.min.js)

  # What insight/dashboard/server serves beside those.
  file(GLOB dashboard RELATIVE ${folder} CONFIGURE_DEPENDS
    ${folder}/dashboard/*.html ${folder}/dashboard/*.css ${folder}/dashboard/*.js ${folder}/dashboard/*.svg)
  headroom_embed(${target} dashboard_page_files FROM ${folder} FILES ${dashboard})
endfunction()
