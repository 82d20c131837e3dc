site_name: rotting
site_description: Decide what to show next when options wear out with use.
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - For marketers:
      - app.md
      - planning.md
      - exports.md
      - planning-model.md
  - For engineers:
      - live.md
      - people.md
      - feeds.md
      - logs.md
      - sending.md
      - pacing.md
      - tables.md
      - stores.md
      - service.md
      - dashboard.md
  - For researchers:
      - simulation.md
      - audiences.md
      - policies.md
      - wear-ucb.md
      - own-policy.md
      - guarantees.md
      - reproductions.md
      - scale.md
      - ecosystem.md
      - migrating.md
  - Look up:
      - reference.md
      - benchmarks.md
      - architecture.md
