"""The notebook suite: what its cells display, how it is executed, and the site it becomes."""

#: Names the folder in which `dse.report.display` saves tables and plots for a report.
ASSETS_VARIABLE = "DSE_REPORT_ASSETS"
