# `make test` needs only Go. docs/contributing.md describes the other targets.

FUZZTIME ?= 2m

PLATFORMS = linux/amd64 linux/arm64 linux/386 linux/arm linux/s390x linux/ppc64 linux/riscv64 \
            darwin/amd64 darwin/arm64 windows/amd64 windows/arm64 windows/386 freebsd/amd64 \
            js/wasm wasip1/wasm

# The platforms that get an archive.
DIST = linux/amd64 linux/arm64 linux/arm linux/riscv64 linux/s390x darwin/amd64 darwin/arm64 \
       windows/amd64 windows/arm64 freebsd/amd64 wasip1/wasm

# The packages that compute, and those that share work among goroutines.
NUMERIC    = ./asm ./blas ./mat ./eig ./uer ./uer/pgd ./dml ./dml/retrieval ./dml/collection/... ./lstm ./data/npy
CONCURRENT = ./internal/parallel ./blas ./eig ./dml ./dml/retrieval ./dml/collection ./lstm
PORTABLE   = $(NUMERIC) ./internal/compat
SHORT      = go test -short -vet=off

.PHONY: test lint platforms cross dist promise bench figures fuzz

# Most of the time goes on compiling, so debugging tables are left out, and vet is left to lint.
test lint platforms: export GOFLAGS += -gcflags=all=-dwarf=false

test:
	go test -vet=off ./...

lint:
	test -z "$$(gofmt -l . | tee /dev/stderr)"
	go vet ./...
	go vet -tags purego ./asm
	for arch in arm64 386 s390x; do GOOS=linux GOARCH=$$arch go vet $(NUMERIC) || exit; done
	GOOS=js GOARCH=wasm go vet $(NUMERIC)
	go run honnef.co/go/tools/cmd/staticcheck@v0.7.0 ./...
	ruff check bench
	ruff format --check bench
	mypy --config-file bench/mypy.ini bench

# On linux/amd64, with qemu-user-static and Node.js.
platforms:
	$(SHORT) -tags purego $(NUMERIC)
	GOARCH=386 $(SHORT) $(PORTABLE)
	GOARCH=arm64 $(SHORT) -exec qemu-aarch64-static $(PORTABLE)
	GOARCH=s390x $(SHORT) -exec qemu-s390x-static $(PORTABLE)
	GOOS=js GOARCH=wasm $(SHORT) -exec "env -i 'PATH=$$PATH' $$(go env GOROOT)/lib/wasm/go_js_wasm_exec" $(PORTABLE)
	$(SHORT) -race $(CONCURRENT)

cross:
	for platform in $(PLATFORMS); do \
		echo $$platform; CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go build ./... || exit; \
	done

dist:
	rm -rf dist
	go run ./cmd/evenness/internal/dist dist $(DIST)

promise:
	go test ./dml/collection -run 'TestSaved' -record
	go test ./internal/compat/... ./cmd/evenness -run 'AreKept|TestSaved' -record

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
