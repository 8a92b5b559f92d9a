package token

// A precompiled character map is SentencePiece's normalizer: a list of replacements, usually NFKC and
// some cleaning. Its bytes are the size of a trie, the trie, and the replacements, each ended by a zero.
//
// The trie is a double array. Each node is a 32-bit unit, which holds the byte that leads to it, whether
// a key ends there, and an offset. The child of node n for byte b is unit n ^ offset ^ b, if that unit's
// byte is b. Where a key ends, unit n ^ offset holds the place of its replacement.
//
// SentencePiece replaces the longest key at each place. The reference does otherwise, and is followed
// here. It takes one grapheme cluster at a time. If that is under six bytes and starts with a key, the
// replacement of the shortest such key stands for the whole cluster, whose other marks are lost.
// If not, the cluster's characters are looked up one by one.

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"
)

const shortCluster = 6

type charMap struct {
	units        []unit
	replacements string
	longest      int // the size of the longest replacement
}

type unit uint32

func (u unit) label() uint32  { return uint32(u) & (1<<31 | 0xff) }
func (u unit) endsKey() bool  { return u&(1<<8) != 0 }
func (u unit) offset() uint32 { return uint32(u>>10) << (u & (1 << 9) >> 6) }
func (u unit) place() uint32  { return uint32(u) &^ (1 << 31) }

func newCharMap(data []byte) (*charMap, error) {
	if len(data) < 4 {
		return nil, damaged("the precompiled character map is empty")
	}
	size, data := binary.LittleEndian.Uint32(data), data[4:]
	if size == 0 || size%4 != 0 || uint64(size) > uint64(len(data)) || !utf8.Valid(data[size:]) {
		return nil, damaged("the precompiled character map is cut short or garbled")
	}
	m := &charMap{units: make([]unit, size/4), replacements: string(data[size:])}
	for i := range m.units {
		m.units[i] = unit(binary.LittleEndian.Uint32(data[4*i:]))
	}
	for replacement := range strings.SplitSeq(m.replacements, "\x00") {
		m.longest = max(m.longest, len(replacement))
	}
	count := uint32(len(m.units))
	for i, u := range m.units {
		if u.label() > 0xff || !u.endsKey() {
			continue
		}
		leaf := uint32(i) ^ u.offset()
		if leaf >= count || m.units[leaf].place() >= uint32(len(m.replacements)) ||
			!utf8.RuneStart(m.replacements[m.units[leaf].place()]) {
			return nil, damaged("the precompiled character map has a key with no replacement")
		}
	}
	return m, nil
}

// lookUp returns the replacement of the shortest key that text starts with.
func (m *charMap) lookUp(text string) (replacement string, found bool) {
	at := m.units[0].offset()
	for i := 0; i < len(text) && text[i] != 0; i++ {
		at ^= uint32(text[i])
		if at >= uint32(len(m.units)) || m.units[at].label() != uint32(text[i]) {
			break
		}
		u := m.units[at]
		at ^= u.offset()
		if u.endsKey() {
			replacement, _, _ = strings.Cut(m.replacements[m.units[at].place():], "\x00")
			return replacement, true
		}
	}
	return "", false
}

func (m *charMap) apply(s span) string {
	var out strings.Builder
	out.Grow(len(s.text))
	for rest := s.text; rest != ""; {
		cluster := rest[:clusterSize(rest)]
		rest = rest[len(cluster):]
		if s.open && rest == "" {
			break // the last cluster may go on
		}
		if len(cluster) < shortCluster {
			if replacement, found := m.lookUp(cluster); found {
				out.WriteString(replacement)
				continue
			}
		}
		if len(cluster) == 1 {
			out.WriteByte(cluster[0])
			continue
		}
		for i, char := range cluster {
			if replacement, found := m.lookUp(cluster[i : i+utf8.RuneLen(char)]); found {
				out.WriteString(replacement)
			} else {
				out.WriteRune(char)
			}
		}
	}
	return out.String()
}
