project:
  type: website
  output-dir: _docs
  render: ["*.md", "*.ipynb"]

format:
  html:
    theme: { light: cosmo, dark: darkly }
    toc: true
    grid: { body-width: 1000px }
    html-math-method: mathml

website:
  title: fgtyping
  sidebar:
    style: docked
    search: true
    collapse-level: 1
    contents:
      - index.md
      - { section: Manual, contents: "docs/*.md" }
      - { section: Notebooks to run, contents: "/*.ipynb" }
      - { section: Basics, contents: "0_basics/*" }
      - { section: Data, contents: "1_data/*" }
      - { section: Scoring, contents: "2_scoring/*" }
      - { section: Encoding, contents: "3_encoding/*" }
      - { section: Models, contents: "4_models/*" }
      - { section: Objectives, contents: "5_objectives/*" }
      - { section: Training, contents: "6_training/*" }
      - { section: Typing, contents: "7_typing/*" }
      - { section: Experiments, contents: "8_experiments/*" }
      - { section: Reports, contents: "9_reports/*" }
      - { section: Exploring, contents: "exploring/*" }
      - { section: Commands, contents: "commands/*" }
