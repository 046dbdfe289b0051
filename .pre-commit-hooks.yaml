- id: candor
  name: candor check
  description: Judge the Python functions that a commit touches.
  entry: candor check --changed=HEAD
  language: system
  types: [python]
  exclude: (^|/)(tests?/|test_[^/]*$|[^/]*_test\.py$)
  require_serial: true
