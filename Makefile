# Needs make and Python 3. QGIS and all else are installed on first use, outside this folder.
PYTHON ?= python3
IN_QGIS := $(PYTHON) .ci/environment.py
WITH_TOOLS := $(IN_QGIS) --tools
DEMO := build/demo
DEMO_COVARIATES := temperature precipitation slope radiation soil_ph landcover
DIST := dist

.PHONY: demo qgis test test-install test-windows pins lint docs screenshots zip wheel benchmark

demo:
	$(IN_QGIS) qgis_process run habitatmc:sampledata -- OUTPUT_FOLDER=$(DEMO)/data
	$(IN_QGIS) qgis_process run habitatmc:montecarlo -- OCCURRENCES=$(DEMO)/data/occurrences.csv \
	  $(foreach name,$(DEMO_COVARIATES),COVARIATES=$(DEMO)/data/$(name).tif) \
	  CATEGORICAL=landcover OUTPUT_FOLDER=$(DEMO)/results
	@echo "The report is $(CURDIR)/$(DEMO)/results/report.html"

qgis:
	$(IN_QGIS) qgis

test:
	$(WITH_TOOLS) pytest

test-install:
	$(WITH_TOOLS) pytest -m install

test-windows:
	$(PYTHON) .ci/windows.py $(TESTS)

pins:
	$(WITH_TOOLS) sh -c 'python -m pip install --quiet uv && python .ci/pin_runtime.py'

# mypy names a package after its folder, so it is given the link that is called habitatmc.
lint:
	$(WITH_TOOLS) ruff check .
	$(WITH_TOOLS) ruff format --check .
	$(WITH_TOOLS) sh -c 'mypy "$$QGIS_PLUGINPATH/habitatmc"'

docs:
	$(IN_QGIS) python docs/write_algorithms.py

screenshots:
	QT_QPA_PLATFORM=xcb xvfb-run -a -s "-screen 0 1280x800x24" \
	  timeout 600 $(IN_QGIS) qgis --nologo --code docs/take_screenshots.py

zip:
	$(PYTHON) .ci/build_zip.py "$(DIST)"

wheel:
	rm -rf build/lib habitatmc.egg-info
	$(PYTHON) -m pip wheel --no-deps --wheel-dir "$(DIST)" .

benchmark:
	$(WITH_TOOLS) python benchmarks/peers.py
