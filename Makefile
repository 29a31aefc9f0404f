PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
# Kernels and nbdev start `python` from the path.
export PATH := $(BIN):$(PATH)

SMALL_ENCODER := sentence-transformers/all-MiniLM-L6-v2
PAPERS_OPTIONS := dataset train_data encoder preset seeds device quick rerun output

.PHONY: lab site pictures report papers test test-notebooks test-programs test-elmo bench check-gpu export lock

lab: .venv/installed
	$(BIN)/jupyter lab nbs/explore.ipynb --ServerApp.root_dir=. \
		$(if $(filter 0,$(shell id -u)),--allow-root)

report: .venv/installed
	$(BIN)/papermill nbs/ablation.ipynb reports/ablation-sample.ipynb --no-progress-bar \
		-p dataset sample -p encoder $(SMALL_ENCODER)

# For example: make papers train_data=full preset=paper
papers: .venv/installed
	$(BIN)/papermill nbs/papers.ipynb reports/papers.ipynb --no-progress-bar $(foreach name,$(PAPERS_OPTIONS),\
		$(if $(filter command line,$(origin $(name))),-p $(name) '$($(name))'))

test: .venv/installed
	$(BIN)/python tests/check_export.py
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(MAKE) --jobs 2 --output-sync test-notebooks test-programs

test-notebooks: .venv/installed
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/nbdev_test --n_workers 0

test-programs: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# Times Flair, spaCy and fgtyping side by side. For example: make bench saved=my-typer
bench: .venv/installed .venv-peers
	$(BIN)/python benchmarks/peers.py --saved $(saved)

check-gpu: .venv/installed
	$(BIN)/python benchmarks/device_check.py

# After editing a notebook in nbs/.
export: .venv/installed
	$(BIN)/ruff format .
	$(BIN)/jupyter nbconvert --log-level WARN --inplace --ClearOutputPreprocessor.enabled=True \
		$(filter-out nbs/explore.ipynb,$(wildcard nbs/*.ipynb)) nbs/*/*.ipynb nbs/*/*/*.ipynb
	$(BIN)/nbdev_clean
	$(BIN)/nbdev_export

# Photographs the panels of nbs/explore.ipynb in a browser, and stores them as its outputs.
pictures: .venv/installed
	$(BIN)/python tests/lab.py

# The manual and the notebooks as a site in _docs/. It needs Quarto. nbdev_docs is not used, because
# it would overwrite the README.
site: .venv/installed
	@quarto --version || { echo "Install Quarto first: https://quarto.org"; exit 1; }
	rm -rf _proc _docs
	$(BIN)/nbdev_proc_nbs --n_workers 0
	$(BIN)/jupyter nbconvert --log-level WARN --to notebook --execute --inplace _proc/reference.ipynb
	cp README.md _proc/index.md
	cp -r CHANGELOG.md docs _proc/
	git ls-files 'reports/*.md' 'reports/*.png' 'reports/*.tex' | tar -c -T - | tar -x -C _proc
	quarto render _proc --no-execute
	mv _proc/_docs _docs

.venv/installed: requirements.lock settings.ini
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

# torch is pinned without its build tag, and CUDA's packages are left for pip to add.
lock:
	rm -rf .venv-lock
	$(PYTHON) -m venv .venv-lock
	.venv-lock/bin/pip install --quiet torch==2.13.0
	.venv-lock/bin/pip install --quiet --editable '.[dev]'
	.venv-lock/bin/pip freeze --exclude-editable \
		| sed -E 's/\+.*//; /^(nvidia-|cuda-|triton=)/d' > requirements.lock
	rm -rf .venv-lock

# Flair needs transformers below 5, so the peers have an environment of their own.
.venv-peers:
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet torch==2.13.0 \
		&& $@/bin/pip install --quiet flair==0.15.1 span-marker==1.8.1 'spacy>=3.8,<3.9' \
			'transformers<5' \
		|| { rm -rf $@; exit 1; }

# allennlp's own pins cannot be met, so it goes in without them, in a separate environment.
.venv-elmo:
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet torch==2.14.1 torchvision==0.29.1 \
		&& $@/bin/pip install --quiet --editable . 'transformers<5' 'huggingface_hub<1' spacy \
			cached-path h5py nltk lmdb more-itertools termcolor dill base58 tensorboardX fairscale \
			pytest hypothesis \
		&& $@/bin/pip install --quiet --no-deps allennlp==2.10.1 || { rm -rf $@; exit 1; }

test-elmo: .venv-elmo
	.venv-elmo/bin/pytest tests/test_elmo.py
