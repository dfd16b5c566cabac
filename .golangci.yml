version: "2"
run:
  timeout: 10m
  build-tags: [examples]
linters:
  default: standard
  enable:
    - copyloopvar
    - durationcheck
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    errcheck:
      exclude-functions:
        - (io.Closer).Close
    misspell:
      ignore-rules: [cancelled, cancelling, marshalled, marshalling]
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: indent-error-flow
        - name: receiver-naming
    staticcheck:
      # Error messages follow upstream's, which start with a capital; clients match on them.
      checks: [all, -ST1005, -ST1000, -ST1003, -QF1008]
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
