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
      - reference.ipynb
      - section: Notebooks to run
        contents: [explore.ipynb, label.ipynb, pretrain.ipynb, ablation.ipynb, accuracy.ipynb, benchmark.ipynb, noise.ipynb, sizes.ipynb, control.ipynb, papers.ipynb]
      - section: Front doors
        contents: [entity_typer.ipynb, cli.ipynb, spacy_component.ipynb, package.ipynb]
      - section: The papers
        contents: [segmenter.ipynb, attention.ipynb, dsam.ipynb, pan.ipynb, mention_model.ipynb, metrics.ipynb]
      - { section: Base, contents: "base/*.ipynb" }
      - { section: Datasets, contents: "datasets/**" }
      - { section: Scoring, contents: "scoring/*.ipynb" }
      - { section: Encoders, contents: "encoders/*.ipynb" }
      - { section: Models, contents: "models/*.ipynb" }
      - { section: Training, contents: "training/*.ipynb" }
      - { section: Inference, contents: "inference/*.ipynb" }
      - { section: Labelling, contents: "labelling/*.ipynb" }
      - { section: Pretraining, contents: "pretraining/*.ipynb" }
      - { section: Experiments, contents: "experiments/*.ipynb" }
      - { section: Reports, contents: "reports/*.ipynb" }
      - { section: Exploring, contents: "exploring/*.ipynb" }
