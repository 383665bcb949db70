# Nested modules hold tests with outside clients, so that users never download those.
MODULES := $(dir $(shell find . -name go.mod -not -path './.cache/*' -not -path '*/testdata/*'))

PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64

# Guides the compiler. Named default.pgo, it would have `go test` compile everything twice.
PGO ?= cmd/brooklet/release.pgo

.PHONY: build dist test lint bench profile java python node connect connect-example kafka-start kafka-stop

build:
	go build -buildvcs=auto -pgo=$(PGO) -o bin/brooklet ./cmd/brooklet

# Each archive holds a static binary and the manual, as it is committed.
dist:
	rm -rf dist
	@set -e; for platform in $(PLATFORMS); do \
	  case $$platform in windows-*) binary=dist/brooklet.exe kind=zip;; *) binary=dist/brooklet kind=tar.gz;; esac; \
	  CGO_ENABLED=0 GOOS=$${platform%-*} GOARCH=$${platform#*-} go build -buildvcs=true -pgo=$(PGO) -trimpath -ldflags='-s -w' -o $$binary ./cmd/brooklet; \
	  git archive -o dist/brooklet-$$platform.$$kind --prefix=brooklet-$$platform/ --add-file=$$binary HEAD README.md CHANGELOG.md docs; \
	  rm $$binary; \
	done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) brooklet-* | tee SHA256SUMS

test:
	@set -e; for module in $(MODULES); do (cd $$module && go test -timeout 15m ./...); done

lint: .cache/bin/staticcheck python node
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')); [ -z "$$unformatted" ] || { echo "gofmt: $$unformatted"; exit 1; }
	@set -e; for module in $(MODULES); do (cd $$module && go vet ./... && $(CURDIR)/.cache/bin/staticcheck ./...); done
	.cache/python/bin/ruff check --no-cache .
	NODE_PATH=.cache/node/node_modules .cache/node/node_modules/.bin/eslint -c .ci/eslint.config.js .
	.cache/node/node_modules/.bin/tsc -p appliance/console
	shellcheck docs/connect/stack .ci/run .ci/kafka

bench: build kafka-start
	go run ./cmd/bench -kafka "$$(cat .cache/kafka/address)" -classpath '.cache/java/lib/*' $(BENCH); status=$$?; .ci/kafka stop; exit $$status

# Renews the profile from the benchmarks; the short ones repeat, to weigh enough.
# A profile names its binary, so that is built outside the checkout.
profile: kafka-start
	folder=$$(mktemp -d) && go build -trimpath -o $$folder/brooklet ./cmd/brooklet && \
	bench="env BROOKLET_CPU_PROFILES=$$folder go run ./cmd/bench -binary $$folder/brooklet" && \
	$$bench -kafka "$$(cat .cache/kafka/address)" -scale 0.4 -only '^(joins|shapes)/kafka/' && \
	$$bench -runs 4 -only '^(registry/100$$|server/pull)' && \
	go tool pprof -proto $$folder/*.pprof >$(PGO); status=$$?; rm -rf $$folder; .ci/kafka stop; exit $$status

kafka-start: java
	.ci/kafka start

kafka-stop:
	.ci/kafka stop

java: .cache/java/done
python: .cache/python/done
node: .cache/node/done

.cache/java/done: .ci/pom.xml
	rm -rf .cache/java
	mvn -q -B -f $< dependency:copy-dependencies -DoutputDirectory=$(CURDIR)/.cache/java/lib
	touch $@

connect: java .cache/connect/done

connect-example: build connect
	docs/connect/stack run

.cache/connect/done: docs/connect/debezium.xml docs/connect/camel.xml
	rm -rf .cache/connect
	for plugin in debezium camel; do mvn -q -B -f docs/connect/$$plugin.xml dependency:copy-dependencies -DincludeScope=runtime \
	  -DexcludeGroupIds=org.apache.kafka,org.slf4j,org.apache.logging.log4j -DoutputDirectory=$(CURDIR)/.cache/connect/plugins/$$plugin || exit; done
	mvn -q -B dependency:copy -Dartifact=org.slf4j:slf4j-simple:1.7.36 -DoutputDirectory=$(CURDIR)/.cache/connect/logging
	jar cfM .cache/connect/plugins/camel/services.jar -C docs/connect/camel META-INF
	micromamba create -q -y -p $(CURDIR)/.cache/connect/seaweedfs -c conda-forge seaweedfs=4.18
	touch $@

.cache/python/done: .ci/requirements.txt
	python3 -m venv .cache/python
	.cache/python/bin/pip install -q -r $<
	touch $@

.cache/node/done: .ci/package.json
	mkdir -p .cache/node
	cp $< .cache/node
	cd .cache/node && npm install --silent --no-audit --no-fund --ignore-scripts
	touch $@

.cache/bin/staticcheck:
	GOBIN=$(CURDIR)/.cache/bin go install honnef.co/go/tools/cmd/staticcheck@v0.8.2
