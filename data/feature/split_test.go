package feature

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		"It's a Go_1.24 E-1042 test":  "it a go_1 24 e 1042 test",
		"C#, C++ and a+b; C++11 #tag": "c c# c c++ and a b c c++ 11 tag",
		"ÉCOLE Москва ＧＯ２ Maß":        "école москва go2 mass",
		"हिन्दी भाषा":                 "हिन्दी भाषा",
		"我爱茶。go語":                     "我 我爱 爱 爱茶 茶 go 語",
		"コーヒー を":                      "コー ーヒ ヒー を",
		"커피는":                         "커 커피 피 피는 는",
		"good👍🏽!\xff":                 "good 👍",
	} {
		if got := strings.Join(Words(text), " "); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestSavedPipelineKeepsItsTokenizer(t *testing.T) {
	for _, tokens := range []Tokens{WordTokens, RichTokens} {
		for _, format2 := range []bool{false, true} {
			p, _ := fit(t, texts("café one", "café two"), Options{Tokens: tokens, Format2: format2})
			x := transform(t, reload(t, p), texts("café", "cafe\u0301"))
			if same := slices.Equal(x[0], x[1]); same == format2 {
				t.Errorf("%s, as in format 2: %v; the two encodings are the same: %v", tokens, format2, same)
			}
		}
	}
}

func TestQuickFoldingIsFolding(t *testing.T) {
	alphabet := []rune("@AZ[aIİıéeßẞΣςᾼ가각\u1100\u1161\u11a8ㄱㅏｶﾞか\u3099\u0301\u0307\u0323\u00ad™’ Ｋ\u09c7\u09be👍🏽\x00")
	random := rand.New(rand.NewPCG(1, 2))
	for range 10000 {
		text := ""
		for range 2 + random.IntN(5) {
			text += string(alphabet[random.IntN(len(alphabet))])
		}
		if got := string(appendFolded([]byte("X"), text)); got != "X"+fold(text) {
			t.Fatalf("%+q gives %+q, want %+q after the X", text, got, fold(text))
		}
	}
}
