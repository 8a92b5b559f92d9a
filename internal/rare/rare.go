// Package rare finds the words that only one row of training data has. Such a word may be a name,
// a card number or a password, so a model must not keep it.
package rare

import (
	"strings"
	"unicode/utf8"

	"github.com/evenness/evenness/internal/unitext"
)

// Copies of a row count as one row, since an export or a join often repeats some. But a row that
// occurs ManyCopies times is a stock phrase, such as "error 404", which a model has to know.
const ManyCopies = 10

// An Owner stands for the rows that have some word: one row with its copies, or [Shared].
// The zero value stands for no row.
type Owner uint64

// Shared stands for several different rows.
const Shared Owner = 1

// With returns the owner of a word that the rows of both o and other have.
func (o Owner) With(other Owner) Owner {
	if o == 0 || o == other {
		return other
	}
	return Shared
}

// OwnerOf returns the owner for a row's text. Texts that differ only in letter case, in how they
// are encoded, or in ASCII spaces and punctuation are copies.
func OwnerOf(text string) Owner { return OwnerOfFolded([]byte(unitext.Fold(unitext.NFKD(text)))) }

// OwnerOfFolded is [OwnerOf] for a text that is already normalized and folded. Its hash is FNV-1a.
func OwnerOfFolded(text []byte) Owner {
	hash := uint64(14695981039346656037)
	for _, b := range text {
		if next := (hash ^ uint64(b)) * 1099511628211; significant[b] {
			hash = next
		}
	}
	return max(Owner(hash), Shared+1)
}

var significant = func() (table [256]bool) {
	for b := range table {
		table[b] = 'a' <= b && b <= 'z' || '0' <= b && b <= '9' || b >= utf8.RuneSelf
	}
	return table
}()

// StockPhrases returns the owners that at least [ManyCopies] of the rows have.
func StockPhrases(rows []Owner) map[Owner]bool {
	copies, stock := make(map[Owner]int32, len(rows)), map[Owner]bool{}
	for _, owner := range rows {
		copies[owner]++
		if copies[owner] == ManyCopies {
			stock[owner] = true
		}
	}
	return stock
}

// longText is the number of words from which a text is a corpus, and no longer a row. Some
// corpora come as a single line.
const longText = 5000

// Words returns which words are rare among some texts, each of which is a list of words.
func Words(texts [][]string) map[string]bool {
	rows := make([]Owner, len(texts))
	for i, words := range texts {
		rows[i] = Shared
		if len(words) < longText {
			rows[i] = OwnerOf(strings.Join(words, " "))
		}
	}
	stock := StockPhrases(rows)
	owners, counts := map[string]Owner{}, map[string]int{}
	for i, words := range texts {
		for _, word := range words {
			owners[word] = owners[word].With(rows[i])
			counts[word]++
		}
	}
	rare := map[string]bool{}
	for word, owner := range owners {
		if owner != Shared && !stock[owner] || counts[word] == 1 {
			rare[word] = true
		}
	}
	return rare
}
