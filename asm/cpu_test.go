package asm

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

func TestTheLastSettingOfGODEBUGDecides(t *testing.T) {
	for settings, want := range map[string]bool{
		"": true, "cpu.avx512f=off": true, "cpu.avx2=off": false, "gctrace=1,cpu.fma=off": false, "cpu.all=off": false,
		"cpu.all=off,cpu.avx2=on,cpu.fma=on": true, "cpu.avx2=on,cpu.all=off": false, "cpu.avx2=perhaps": true,
	} {
		if got := allows(settings, "avx2", "fma"); got != want {
			t.Errorf("%q: %v", settings, got)
		}
	}
}

func TestGODEBUGSwitchesKernelsOff(t *testing.T) {
	if os.Getenv("PRINT_KERNELS") != "" {
		t.Skip("kernels:", Kernels())
	}
	if runtime.GOARCH != "amd64" || !enabled {
		t.Skip("no kernels to switch off")
	}
	for setting, want := range map[string]string{"cpu.avx512f=off": "avx2", "cpu.avx2=off": "go", "cpu.all=off": "go"} {
		command := exec.Command(os.Args[0], "-test.v", "-test.run", t.Name())
		command.Env = append(os.Environ(), "PRINT_KERNELS=1", "GODEBUG="+setting)
		if output, err := command.CombinedOutput(); !strings.Contains(string(output), "kernels: "+want+"\n") {
			t.Errorf("%s: %v\n%s", setting, err, output)
		}
	}
}
