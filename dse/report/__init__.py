"""The notebook suite: what its cells display, how it is executed, and the site it becomes."""

#: Names the folder in which `dse.report.display` saves tables and plots for a report.
ASSETS_VARIABLE = "DSE_REPORT_ASSETS"
#: Names the folder in which `dse` was started, since a kernel runs in its notebook's own.
START_VARIABLE = "DSE_STARTED_IN"
