- id: candor
  name: candor check
  description: Judge the functions that a commit touches.
  entry: candor check --hook
  language: system
  types_or: [python, javascript, jsx, ts, tsx]
  exclude: (^|/)(tests?/|__tests__/|test_[^/]*$|[^/]*(_test\.py|\.(test|spec|min|d)\.[cm]?[jt]sx?)$)
  require_serial: true
  # A commit that only deletes a file, or changes a test, can break a function too.
  always_run: true
