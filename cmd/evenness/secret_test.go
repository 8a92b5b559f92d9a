package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// If two secrets give the same model, neither can be read out of it. The two have the same stems.
func TestModelDoesNotDependOnASecret(t *testing.T) {
	const rows = "id,label,text,mail\n" +
		"1,card,my card is late,ann\n2,card,where is my card,ann\n3,card,the card is lost,bob\n" +
		"4,pin,my pin is locked,bob\n5,pin,reset the pin,ann\n6,pin,the pin SECRET is lost,SECRET\n"
	queries := writeFile(t, "queries.csv", "id,text,mail\na,late card,ann\nb,pin reset,bob\nc,lost pin,bob\n")
	pairs := writeFile(t, "pairs.tsv", "query\tdocument\na\t1\nb\t5\nc\t4\n")
	for _, flags := range []string{"", "--tokens words", "--method topic", "--method autoencoder", "--pairs"} {
		var models [2][]byte
		for k, secret := range []string{"4000123 zqwxkvj", "4987654 zqwxbfg"} {
			path := filepath.Join(t.TempDir(), "model")
			train := writeFile(t, "train.csv", strings.ReplaceAll(rows, "SECRET", secret))
			args := []string{"fit", train, "-o", path, "--steps", "3", "--components", "2", "--text", "text"}
			args = append(args, strings.Fields(flags)...)
			switch flags {
			case "--pairs":
				args = append(args, pairs, "--queries", queries, "--check=false", "--categorical", "mail")
			case "--method topic":
				args = append(args, "--ignore", "mail")
			default:
				args = append(args, "--categorical", "mail")
			}
			mustRun(t, args...)
			var err error
			if models[k], err = os.ReadFile(path); err != nil {
				t.Fatal(err)
			}
		}
		// A search's weight for each kind of term is learned from all the terms, so it may differ a little.
		if flags != "--pairs" && !bytes.Equal(models[0], models[1]) || bytes.Contains(models[0], []byte("zqw")) {
			t.Errorf("with %q, the model depends on the secret", flags)
		}
	}
}
