# `make site` builds the manual into site/, and `make serve-site` shows it on 127.0.0.1.
site_name: turkeypigs_env
strict: true
use_directory_urls: false  # The pages then also open from disk, though search needs a server.
hooks: [docs/site_hooks.py]
extra_css: [site.css]
exclude_docs: |
  site_hooks.py
  __pycache__/
not_in_nav: |
  /examples/
  /training/
  /tests/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # Web fonts would be loaded from elsewhere.
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

nav:
  - Home: README.md
  - Learn:
      - tutorial.md
      - sb3.md
      - recipes.md
  - The games:
      - happy_turkey_day.md
      - three_little_pigs.md
      - playing.md
  - Measure:
      - benchmarking.md
      - reviews.md
      - contests.md
      - results.md
  - Look up:
      - interfaces.md
      - policies.md
      - files.md
      - api.md
      - CHANGELOG.md
  - Go further:
      - players.md
      - population.md
      - training.md
      - openspiel.md
      - scaling.md
  - Contribute:
      - architecture.md
      - developing.md
