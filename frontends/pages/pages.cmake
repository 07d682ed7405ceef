# Pages carry Chart.js, so that they open offline. Without it, all but --format html still works.
find_file(ARCHSIM_CHART_JS NAMES chart.umd.min.js chart.umd.js chart.min.js
  PATHS /usr/share /usr/local/share PATH_SUFFIXES javascript/chart.js NO_CMAKE_FIND_ROOT_PATH
  DOC "The one-file build of Chart.js 3 or 4, for --format html")
set(chart_js "")
if(EXISTS "${ARCHSIM_CHART_JS}")
  file(READ "${ARCHSIM_CHART_JS}" banner LIMIT 1024)
  if(banner MATCHES "Chart\\.js v[34]\\.")
    set(chart_js "${ARCHSIM_CHART_JS}")
  endif()
endif()
if(NOT chart_js)
  message(WARNING "Building without --format html: it needs Chart.js 3 or 4. Install "
    "libjs-chart.js, or give the file with -DARCHSIM_CHART_JS=FILE.")
endif()
archsim_embed(archsim_frontends chart_library "${chart_js}")
archsim_embed_web(archsim_frontends page_files "${CMAKE_CURRENT_LIST_DIR}/web"
  compare.js run.js serve.js serve_tokens.js sweep.js)
