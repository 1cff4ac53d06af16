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
      - dropins.md
  - Reference:
      - studies.md
      - spaces.md
      - goals.md
      - config.md
      - commands.md
      - evaluating.md
      - report.md
      - tracking.md
      - comparing.md
      - storage.md
  - Methods:
      - grape.md
      - vbomi.md
  - Measurements:
      - benchmarks.md
      - speed.md
      - papers.md
  - architecture.md
