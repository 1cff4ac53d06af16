site_name: vbomi
use_directory_urls: false    # so that the built pages also work from a folder
theme:
  font: false
  features: [navigation.sections, content.code.copy]

nav:
  - index.md
  - Guides:
      - simulator.md
      - training.md
      - spreadsheets.md
      - prompts.md
      - cluster.md
  - Reference:
      - studies.md
      - config.md
      - commands.md
      - evaluating.md
      - tracking.md
      - comparing.md
      - storage.md
  - Methods:
      - grape.md
      - vbomi.md
      - benchmarks.md
      - papers.md
  - architecture.md
