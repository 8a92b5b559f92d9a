# `make test` needs only Go. docs/contributing.md describes the other targets.

FUZZTIME ?= 2m

PLATFORMS = linux/amd64 linux/arm64 linux/386 linux/arm linux/s390x linux/ppc64 linux/riscv64 \
            darwin/amd64 darwin/arm64 windows/amd64 windows/arm64 windows/386 freebsd/amd64 \
            js/wasm wasip1/wasm

# The platforms that get an archive.
DIST = linux/amd64 linux/arm64 linux/arm linux/riscv64 linux/s390x darwin/amd64 darwin/arm64 \
       windows/amd64 windows/arm64 freebsd/amd64 wasip1/wasm

# The packages that compute, and those that share work among goroutines.
NUMERIC    = ./asm ./blas ./mat ./eig ./uer ./uer/pgd ./dml ./dml/retrieval ./dml/collection/... ./dml/transformer ./lstm ./data/npy
CONCURRENT = ./internal/parallel ./blas ./eig ./dml ./dml/retrieval ./dml/collection ./dml/transformer ./lstm
PORTABLE   = $(NUMERIC) ./internal/compat

# Those that call the assembly most directly, with the saved files. Emulating the others is left to `make platforms`.
KERNELS = ./asm ./blas ./mat ./eig ./uer/pgd ./dml/retrieval ./dml/transformer ./lstm ./internal/compat

# Most of the time goes on compiling. So every check builds with the same flags, and they share a build cache:
# no debugging tables, no paths (which differ in a clone), and no cgo. The compiler collects its garbage less often.
CHECKS  = test quality online outside lint arm64 race platforms
TOOLS   = -toolexec 'env GOGC=400'
TEST    = go test $(TOOLS) -vet=off
SHORT   = $(TEST) -short
$(CHECKS): export GOFLAGS += -trimpath -gcflags=all=-dwarf=false
$(CHECKS): export CGO_ENABLED = 0

# Vet needs only the types of a package's imports, so for other architectures they are not optimized.
CROSS_VET = go vet $(TOOLS) -gcflags='all=-dwarf=false -N -l'

.PHONY: $(CHECKS) cross dist promise bench figures fuzz

test:
	$(TEST) ./...

# The scores on real data, in the folder that EVENNESS_DATA names.
quality:
	$(TEST) -count=1 -run '^TestQualityOnRealData$$' -v ./cmd/evenness

# The tests that need a real model, and a PostgreSQL with pgvector in the folder that EVENNESS_POSTGRES names.
MINILM = sentence-transformers/all-MiniLM-L6-v2
online: export HF_HUB_CACHE = $(or $(TMPDIR),/tmp)/evenness-models
online:
	go run $(TOOLS) ./cmd/evenness search --query "find texts that mean the same" --gallery docs/guides --encoder $(MINILM) -k 1
	model=$(HF_HUB_CACHE)/models--$(subst /,--,$(MINILM)); EVENNESS_MINILM=$$model/snapshots/$$(cat $$model/refs/main) \
		$(TEST) -count=1 -run 'MiniLM|Postgres|GuidesPrint' ./dml/transformer ./docs/guides/sample

outside:
	.ci/outside

lint:
	test -z "$$(gofmt -l . | tee -a /dev/stderr)"
	go vet $(TOOLS) ./...
	go vet $(TOOLS) -tags purego ./asm
	GOOS=linux GOARCH=arm64 go vet $(TOOLS) $(NUMERIC)
	for arch in 386 s390x; do GOOS=linux GOARCH=$$arch $(CROSS_VET) $(NUMERIC) || exit; done
	GOOS=js GOARCH=wasm $(CROSS_VET) $(NUMERIC)
	go run $(TOOLS) honnef.co/go/tools/cmd/staticcheck@v0.7.0 ./...
	ruff check bench
	ruff format --check bench
	mypy --config-file bench/mypy.ini bench

# On linux/amd64, with qemu-user-static.
arm64:
	GOARCH=arm64 $(SHORT) -exec qemu-aarch64-static $(KERNELS)

race:
	CGO_ENABLED=1 $(SHORT) -race $(CONCURRENT)

# On linux/amd64, with qemu-user-static and Node.js.
platforms: race
	GOARCH=arm64 $(SHORT) -exec qemu-aarch64-static $(PORTABLE)
	$(SHORT) -tags purego $(NUMERIC)
	GOARCH=386 $(SHORT) $(PORTABLE)
	GOARCH=s390x $(SHORT) -exec qemu-s390x-static $(PORTABLE)
	GOOS=js GOARCH=wasm $(SHORT) -exec "env -i 'PATH=$$PATH' $$(go env GOROOT)/lib/wasm/go_js_wasm_exec" $(PORTABLE)

cross:
	for platform in $(PLATFORMS); do \
		echo $$platform; CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go build ./... || exit; \
	done

dist:
	rm -rf dist
	go run ./cmd/evenness/internal/dist dist $(DIST)

promise:
	go test ./dml/collection -run 'TestSaved' -record
	go test ./internal/compat ./cmd/evenness -run 'AreKept|TestSaved' -record

figures:
	go run ./bench figures

bench:
	go run ./bench $(if $(PEERS),-peers $(PEERS)) $(SUITES)
	$(if $(SUITES),,go run -tags noavx512 ./bench $(if $(PEERS),-peers $(PEERS)) gemm)
	$(if $(SUITES),,go run -tags purego ./bench naive)

fuzz:
	for target in $$(go test -list '^Fuzz' ./fuzz | grep '^Fuzz'); do \
		echo $$target; go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x ./fuzz || exit; \
	done
