package token

// The vocabulary is nearly all of the file: {"piece": id, ...} for WordPiece, and [["piece", score], ...]
// for Unigram, where a piece's place is its id. It is read straight into a trie, with no string or map
// entry made for each piece. Package json has checked the syntax by then.

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"unicode/utf8"
)

type vocabulary struct {
	pieces trie
	scores []float64 // by id, for Unigram
	count  int
	size   int   // one more than the greatest id
	err    error // kept for later, since an unsupported model is the better reason to give
}

func (v *vocabulary) UnmarshalJSON(data []byte) error {
	*v = vocabulary{}
	v.err = v.read(data)
	return nil
}

func (v *vocabulary) read(data scanner) error {
	scored := data.take('[')
	if !scored && !data.take('{') {
		return damaged("the vocabulary is not a list of pieces")
	}
	entries := bytes.Count(data, []byte(",")) + 1 // at most
	if scored {
		entries /= 2
	}
	if entries > maxID {
		return unsupported("a vocabulary of over %d pieces", maxID)
	}
	entries = min(entries, len(data)/8)
	if scored {
		v.scores = make([]float64, 0, entries)
	}
	v.pieces = newTrie(min(entries*5/2, maxNodes/4))

	for more := !data.take(']') && !data.take('}'); more; more = data.take(',') {
		piece, number, ok := data.entry(scored)
		id := v.count
		if scored {
			v.scores = append(v.scores, number)
		} else {
			ok = ok && 0 <= number && number < maxID && number == math.Trunc(number)
			id = int(number)
		}
		switch {
		case !ok:
			return damaged("entry %d of the vocabulary is not a piece with its id or score", v.count+1)
		case len(piece) > maxPieceBytes:
			return unsupported("a piece of over %d bytes", maxPieceBytes)
		case len(v.pieces.nodes)+len(piece) >= maxNodes:
			return unsupported("a vocabulary of over %d distinct prefixes", maxNodes)
		}
		v.pieces.add(piece, int32(id))
		v.count, v.size = v.count+1, max(v.size, id+1)
	}
	return nil
}

// A scanner is what remains to be read of some valid JSON.
type scanner []byte

// take skips white space, and then char if that comes next.
func (s *scanner) take(char byte) bool {
	rest := *s
	for len(rest) > 0 && rest[0] <= ' ' {
		rest = rest[1:]
	}
	found := len(rest) > 0 && rest[0] == char
	if found {
		rest = rest[1:]
	}
	*s = rest
	return found
}

// entry reads `["piece", number]` if bracketed, and otherwise `"piece": number`.
func (s *scanner) entry(bracketed bool) (piece []byte, number float64, ok bool) {
	if bracketed && !s.take('[') {
		return nil, 0, false
	}
	piece, ok = s.text()
	if !ok || !s.take(',') && !s.take(':') {
		return nil, 0, false
	}
	number, ok = s.number()
	return piece, number, ok && (!bracketed || s.take(']'))
}

func (s *scanner) text() (text []byte, ok bool) {
	start := *s
	if !s.take('"') {
		return nil, false
	}
	rest, end, escaped := *s, 0, false
	for ; rest[end] != '"'; end++ {
		if rest[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	text, *s = rest[:end], rest[end+1:]
	if !escaped {
		return text, utf8.Valid(text)
	}
	var unescaped string
	err := json.Unmarshal(start[:len(start)-len(*s)], &unescaped)
	return []byte(unescaped), err == nil
}

// number reads a number as the reference does, which rounds its digits to a float and then scales them by
// a power of ten. That can be wrong in the last bit, and the last bit settles ties between splits.
func (s *scanner) number() (float64, bool) {
	sign := 1.0
	if s.take('-') {
		sign = -1
	}
	rest := *s
	digits, power, i, fraction := uint64(0), 0, 0, false
	for ; i < len(rest) && (rest[i] == '.' || '0' <= rest[i] && rest[i] <= '9'); i++ {
		switch {
		case rest[i] == '.':
			fraction = true
		case digits <= (math.MaxUint64-9)/10:
			digits = 10*digits + uint64(rest[i]-'0')
			if fraction {
				power--
			}
		case !fraction:
			power++
		}
	}
	if i > 0 && i < len(rest) && (rest[i] == 'e' || rest[i] == 'E') {
		end := len(rest) - len(bytes.TrimLeft(rest[i+1:], "+-0123456789"))
		exponent, err := strconv.ParseInt(string(rest[i+1:end]), 10, 16)
		if err != nil {
			return 0, false
		}
		power, i = power+int(exponent), end
	}
	*s = rest[i:]
	value := float64(digits) / math.Pow10(max(0, -power)) * math.Pow10(max(0, power))
	return sign * value, i > 0 && value <= math.MaxFloat64
}
