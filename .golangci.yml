version: "2"

run:
  tests: true

linters:
  enable:
    - depguard
    - errorlint
    - gocritic
    - gocyclo
    - misspell
    - modernize
    - nolintlint
    - predeclared
    - revive
    - rowserrcheck
    - unconvert
    - unparam
  settings:
    gocyclo:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (*database/sql.DB).Close
        - (*database/sql.Rows).Close
    staticcheck:
      # Error texts copied from Kubernetes and the databases keep their capitals.
      checks: [all, -ST1005]
    # Imports point one way, tests aside:
    #   examples -> props -> sim -> engines -> model
    #   examples -> reconcile -> engines -> model
    depguard:
      rules:
        model:
          list-mode: lax
          files: ["${config-path}/model/**", "!$test"]
          allow: [github.com/driftsim/driftsim/model]
          deny:
            - {pkg: github.com/driftsim/driftsim, desc: model imports nothing else of driftsim}
            - {pkg: testing, desc: model ships to production}
        engines:
          list-mode: lax
          files: ["${config-path}/engines/**", "!$test"]
          allow:
            - github.com/driftsim/driftsim/model
            - github.com/driftsim/driftsim/engines$
            - github.com/driftsim/driftsim/engines/internal
            - github.com/driftsim/driftsim/engines/simulate
            - github.com/driftsim/driftsim/engines/voters
          deny:
            - {pkg: github.com/driftsim/driftsim, desc: "an engine imports only the contracts: no simulator, no model, no other engine"}
            - {pkg: testing, desc: admin drivers ship to production}
        reconcile:
          list-mode: lax
          files: ["${config-path}/reconcile/**", "!$test"]
          allow:
            - github.com/driftsim/driftsim/model
            - github.com/driftsim/driftsim/engines$
          deny:
            - {pkg: github.com/driftsim/driftsim, desc: the core knows no simulator and no concrete engine}
            - {pkg: testing, desc: the core ships to production}
        sim:
          list-mode: lax
          files: ["${config-path}/sim/**", "!$test"]
          allow:
            - github.com/driftsim/driftsim/model
            - github.com/driftsim/driftsim/engines$
            - github.com/driftsim/driftsim/sim
          deny:
            - {pkg: github.com/driftsim/driftsim, desc: sim knows no operator and no concrete engine}
        props:
          list-mode: lax
          files: ["${config-path}/props/**", "!$test"]
          allow:
            - github.com/driftsim/driftsim/model
            - github.com/driftsim/driftsim/engines$
            - github.com/driftsim/driftsim/sim$
            - github.com/driftsim/driftsim/props/internal
          deny:
            - {pkg: github.com/driftsim/driftsim, desc: props knows no operator and no concrete engine}
        props-plan:
          list-mode: lax
          files: ["${config-path}/props/internal/plan/**"]
          deny:
            - {pkg: github.com/driftsim/driftsim/props/, desc: see the table in docs/architecture.md}
        props-state:
          list-mode: lax
          files: ["${config-path}/props/internal/state/**"]
          deny:
            - {pkg: github.com/driftsim/driftsim/props/, desc: see the table in docs/architecture.md}
        props-check:
          list-mode: lax
          files: ["${config-path}/props/internal/check/**"]
          allow:
            - github.com/driftsim/driftsim/props/internal/state
          deny:
            - {pkg: github.com/driftsim/driftsim/props/, desc: see the table in docs/architecture.md}
        props-run:
          list-mode: lax
          files: ["${config-path}/props/internal/run/**"]
          allow:
            - github.com/driftsim/driftsim/props/internal/plan
            - github.com/driftsim/driftsim/props/internal/state
            - github.com/driftsim/driftsim/props/internal/check
          deny:
            - {pkg: github.com/driftsim/driftsim/props/, desc: see the table in docs/architecture.md}
        props-resource:
          list-mode: lax
          files: ["${config-path}/props/internal/resource/**"]
          allow:
            - github.com/driftsim/driftsim/props/internal/plan
            - github.com/driftsim/driftsim/props/internal/state
            - github.com/driftsim/driftsim/props/internal/check
            - github.com/driftsim/driftsim/props/internal/run
          deny:
            - {pkg: github.com/driftsim/driftsim/props/, desc: see the table in docs/architecture.md}
        props-cluster:
          list-mode: lax
          files: ["${config-path}/props/internal/cluster/**"]
          allow:
            - github.com/driftsim/driftsim/props/internal/plan
            - github.com/driftsim/driftsim/props/internal/state
            - github.com/driftsim/driftsim/props/internal/check
            - github.com/driftsim/driftsim/props/internal/run
            - github.com/driftsim/driftsim/props/internal/resource
          deny:
            - {pkg: github.com/driftsim/driftsim/props/, desc: see the table in docs/architecture.md}
        props-schema:
          list-mode: lax
          files: ["${config-path}/props/internal/schema/**"]
          allow:
            - github.com/driftsim/driftsim/props/internal/plan
            - github.com/driftsim/driftsim/props/internal/state
          deny:
            - {pkg: github.com/driftsim/driftsim/props/, desc: see the table in docs/architecture.md}
        props-compare:
          list-mode: lax
          files: ["${config-path}/props/internal/compare/**"]
          allow:
            - github.com/driftsim/driftsim/props/internal/plan
            - github.com/driftsim/driftsim/props/internal/state
            - github.com/driftsim/driftsim/props/internal/check
            - github.com/driftsim/driftsim/props/internal/run
          deny:
            - {pkg: github.com/driftsim/driftsim/props/, desc: see the table in docs/architecture.md}
        props-search:
          list-mode: lax
          files: ["${config-path}/props/internal/search/**"]
          allow:
            - github.com/driftsim/driftsim/props/internal/plan
            - github.com/driftsim/driftsim/props/internal/state
            - github.com/driftsim/driftsim/props/internal/check
            - github.com/driftsim/driftsim/props/internal/run
            - github.com/driftsim/driftsim/props/internal/resource
            - github.com/driftsim/driftsim/props/internal/compare
          deny:
            - {pkg: github.com/driftsim/driftsim/props/, desc: see the table in docs/architecture.md}
        props-report:
          list-mode: lax
          files: ["${config-path}/props/internal/report/**"]
          allow:
            - github.com/driftsim/driftsim/props/internal/plan
            - github.com/driftsim/driftsim/props/internal/state
            - github.com/driftsim/driftsim/props/internal/check
            - github.com/driftsim/driftsim/props/internal/run
          deny:
            - {pkg: github.com/driftsim/driftsim/props/, desc: see the table in docs/architecture.md}
  exclusions:
    rules:
      # The methods of an internal type that implements someone else's interface are documented there.
      - {path: /internal/, linters: [revive], text: "^exported: exported method"}
      - {linters: [revive], text: "^error-strings"}

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/driftsim/driftsim]
