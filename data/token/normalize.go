package token

// Normalizers rewrite a text, one after another, so that spellings which the model does not tell apart
// become the same. BERT's is a sequence of simple ones: drop control characters, put spaces around
// Chinese characters, decompose and drop the accents, and change to lower case.

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/evenness/evenness/internal/unitext"
)

type normalizer struct {
	apply  func(span) string
	growth int // at most how many times longer it makes a text, roughly
}

type normalizerJSON struct {
	Type         string
	Normalizers  []normalizerJSON
	CleanText    *bool `json:"clean_text"`
	Chinese      *bool `json:"handle_chinese_chars"`
	StripAccents *bool `json:"strip_accents"`
	Lowercase    *bool
	StripLeft    bool `json:"strip_left"`
	StripRight   bool `json:"strip_right"`
	Pattern      struct{ String, Regex string }
	Content      string
	Prepend      string
	CharMap      []byte `json:"precompiled_charsmap"`
}

var unicodeForms = map[string]normalizer{
	"NFC":  {unicodeForm(unitext.NFC), 3},
	"NFD":  {unicodeForm(unitext.NFD), 3},
	"NFKC": {unicodeForm(unitext.NFKC), 11},
	"NFKD": {unicodeForm(unitext.NFKD), 11},
}

func (t *Tokenizer) addNormalizer(j *normalizerJSON) error {
	add := func(apply func(span) string, growth int) {
		t.normalizers = append(t.normalizers, normalizer{apply, growth})
	}
	switch j.Type {
	case "Sequence":
		for i := range j.Normalizers {
			if err := t.addNormalizer(&j.Normalizers[i]); err != nil {
				return err
			}
		}
	case "BertNormalizer":
		if j.CleanText == nil || j.Chinese == nil || j.Lowercase == nil {
			return damaged("BertNormalizer is incomplete")
		}
		if *j.CleanText {
			add(clean, 1)
		}
		if *j.Chinese {
			add(spaceOutChinese, 2)
		}
		if valueOr(j.StripAccents, *j.Lowercase) {
			t.normalizers = append(t.normalizers, unicodeForms["NFD"])
			add(drop(nonspacingMarks), 1)
		}
		if *j.Lowercase {
			add(lowercase, 2)
		}
	case "NFC", "NFD", "NFKC", "NFKD":
		t.normalizers = append(t.normalizers, unicodeForms[j.Type])
	case "Lowercase":
		add(lowercase, 2)
	case "StripAccents":
		add(drop(marks), 1)
	case "Strip":
		add(strip(j.StripLeft, j.StripRight), 1)
	case "Prepend":
		add(prepend(j.Prepend), 1+len(j.Prepend))
	case "Replace":
		switch old := j.Pattern.String; {
		case old != "" && len(old) <= maxPieceBytes:
			add(replace(old, j.Content), 1+len(j.Content)/len(old))
		case j.Pattern.Regex == " {2,}":
			add(replaceRunsOfSpaces(j.Content), 1+len(j.Content)/2)
		default:
			return unsupported("the normalizer Replace with the pattern %.40q", old+j.Pattern.Regex)
		}
	case "Precompiled":
		m, err := newCharMap(j.CharMap)
		if err != nil {
			return err
		}
		add(m.apply, max(1, m.longest))
	default:
		return unsupported("the normalizer %.40q", j.Type)
	}
	return t.checkNormalizers()
}

// checkNormalizers refuses a sequence that could make a short text huge.
func (t *Tokenizer) checkNormalizers() error {
	if len(t.normalizers) > maxNormalizers {
		return unsupported("a sequence of more than %d normalizers", maxNormalizers)
	}
	allowed := maxGrowth
	for _, n := range t.normalizers {
		allowed /= n.growth
	}
	if allowed == 0 {
		return unsupported("a normalizer that may make a text over %d times longer", maxGrowth)
	}
	return nil
}

// clean drops control characters and those for private use, and turns other white space into spaces.
func clean(s span) string {
	return strings.Map(func(char rune) rune {
		switch {
		case ' ' <= char && char <= '~':
			return char
		case controls.has(char) || char >= firstPrivatePlane && char&0xffff < 0xfffe:
			return -1
		case unicode.IsSpace(char):
			return ' '
		}
		return char
	}, s.text)
}

func spaceOutChinese(s span) string {
	ascii := unitext.ASCIIPrefix(s.text)
	if ascii == len(s.text) {
		return s.text
	}
	out := append(make([]byte, 0, 2*len(s.text)-ascii), s.text[:ascii]...)
	for _, char := range s.text[ascii:] {
		if chinese.has(char) {
			out = append(utf8.AppendRune(append(out, ' '), char), ' ')
		} else {
			out = utf8.AppendRune(out, char)
		}
	}
	return string(out)
}

// drop removes the characters of a set that has none of ASCII.
func drop(set charSet) func(span) string {
	return func(s span) string {
		if unitext.ASCIIPrefix(s.text) == len(s.text) {
			return s.text
		}
		return strings.Map(func(char rune) rune {
			if set.has(char) {
				return -1
			}
			return char
		}, s.text)
	}
}

func strip(left, right bool) func(span) string {
	return func(s span) string {
		if left {
			s.text = trimLeft(s.text)
		}
		if right {
			s.text = trimRight(s.text)
		}
		return s.text
	}
}

func prepend(prefix string) func(span) string {
	return func(s span) string {
		if s.text == "" {
			return ""
		}
		return prefix + s.text
	}
}

func replace(old, content string) func(span) string {
	return func(s span) string {
		if s.open { // no match straddles a character that old lacks
			s.text = strings.TrimRight(s.text, old)
		}
		return strings.ReplaceAll(s.text, old, content)
	}
}

func replaceRunsOfSpaces(content string) func(span) string {
	return func(s span) string {
		if s.open {
			s.text = strings.TrimRight(s.text, " ")
		}
		var out strings.Builder
		for {
			before, after, found := strings.Cut(s.text, "  ")
			out.WriteString(before)
			if !found {
				return out.String()
			}
			out.WriteString(content)
			s.text = strings.TrimLeft(after, " ")
		}
	}
}
