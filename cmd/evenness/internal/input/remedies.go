package input

import (
	"regexp"
	"strconv"
	"strings"
)

// flagOf gives the flag for each option that the library's errors and notes name.
var flagOf = map[string]string{
	"Label": "--label", "ID": "--id", "Text": "--text", "Categorical": "--categorical", "Columns": "--columns",
	"Ignore": "--ignore", "Header": "--header", "LabelSeparator": "--label-separator", "LabelsFile": "--labels FILE",
	"PairsFile": "--pairs FILE", "PairsBase": "--first-row", "FillMissing": "--fill-missing",
	"Order": "--dates", "Group": "--group", "Time": "--time",
}

// rewordings holds the remedies that need more than a flag in place of an option's name.
var rewordings = strings.NewReplacer(
	"--first-row zero", "--first-row 0",
	"it is a model, not a table", "it is a model, not a table; give it with --model")

const (
	optionName = `\b(?:Read|Table)?Options\.(\w+(?:[./]\w+)*)`
	quotedText = `"(?:[^"\\]|\\.)*"`
)

var (
	// optionOrQuoted matches an option with its value, if it has one. It also matches
	// quoted text, so that a cell or a column's name is never taken for an option.
	optionOrQuoted = regexp.MustCompile(optionName + `(?: = (` + quotedText + `))?|\B` + quotedText)
	plainWord      = regexp.MustCompile(`^[\pL\pN_.-]+$`)
)

// OptionsToFlags puts flags in place of the options that an error or a note of the
// library names, so that Options.Header = "no" becomes --header no.
func OptionsToFlags(message string) string {
	return rewordings.Replace(optionOrQuoted.ReplaceAllStringFunc(message, func(match string) string {
		parts := optionOrQuoted.FindStringSubmatch(match)
		flag, known := flagOf[parts[1]]
		if !known {
			return match
		}
		if value, err := strconv.Unquote(parts[2]); err == nil {
			return flag + " " + QuoteArgument(value)
		}
		return flag
	}))
}

// QuoteArgument returns a flag's value as a user would type it: in quotes, unless it is one plain word.
func QuoteArgument(value string) string {
	if plainWord.MatchString(value) {
		return value
	}
	return strconv.Quote(value)
}
