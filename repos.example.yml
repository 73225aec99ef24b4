# Copy this file to repos.yaml, which git ignores. Each key is an alias for --repo and for a
# ticket's `repo:`. Every field is described in docs/configuration.md.

website: git@github.com:your-org/website.git

notes:
  path: ~/code/notes # a pull request if its remote is a forge, otherwise a branch in this clone
  copy: # ignored files of that clone, which the build needs
    - .env.test
  target: utils # the image of `daedalus open notes`

billing:
  url: https://dev.azure.com/your-org/your-project/_git/billing
  base_branch: develop
  changelog: false
  submodules: false

my-api:
  url: git@github.com:your-org/your-api.git
  base_branch: main
  # agent_branch: agent/work
  forge: github
  setup: npm ci
  test: npm test
  image: node:22-bookworm # or ./ci/Dockerfile, inside the repo
  sandbox: docker
  budget_usd: 10
  concurrency: 4
  egress:
    - '*.example.com'
  git_exclude:
    - '*.log'
  protected_paths:
    - 'migrations/**'
  limits:
    memory_mb: 8192
    cpus: 4
    processes: 2048
  agents:
    reviewer:
      effort: high
