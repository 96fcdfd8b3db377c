defaults:
  - task: null
