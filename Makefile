# Needs make and Python 3. QGIS and all else are installed on first use, outside this folder.
PYTHON ?= python3
IN_QGIS := $(PYTHON) .ci/environment.py
WITH_TOOLS := $(IN_QGIS) --tools
DEMO := build/demo

.PHONY: demo qgis test test-install lint docs screenshots zip wheel benchmark

demo:
	$(IN_QGIS) qgis_process run habitatmc:sampledata -- OUTPUT_FOLDER=$(DEMO)/data
	$(IN_QGIS) qgis_process run habitatmc:montecarlo -- OCCURRENCES=$(DEMO)/data/occurrences.csv \
	  OUTPUT_FOLDER=$(DEMO)/results
	@echo "The report is $(CURDIR)/$(DEMO)/results/report.html"

qgis:
	$(IN_QGIS) qgis

test:
	$(WITH_TOOLS) pytest

test-install:
	$(IN_QGIS) --qgis 3.40 true
	$(WITH_TOOLS) pytest -m install

# mypy names a package after its folder, so it is given the link that is called habitatmc.
lint:
	$(WITH_TOOLS) ruff check .
	$(WITH_TOOLS) ruff format --check .
	$(WITH_TOOLS) sh -c 'mypy "$$QGIS_PLUGINPATH/habitatmc"'

docs:
	$(IN_QGIS) python docs/write_algorithms.py

screenshots:
	xvfb-run -a -s "-screen 0 1280x800x24" $(IN_QGIS) qgis --nologo --code docs/take_screenshots.py

zip:
	$(PYTHON) .ci/build_zip.py dist

wheel:
	$(PYTHON) -m pip wheel --no-deps --wheel-dir dist .

benchmark:
	$(WITH_TOOLS) python benchmarks/peers.py
