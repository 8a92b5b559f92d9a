package data

// AnyText, as the only one of a [Schema]'s Texts, stands for all the columns of text that a file has. It
// suits a model that was fitted on no file. Package load finds those columns as it would without a model,
// and joins them.
const AnyText = ""

// ReadsAnyText reports whether s, which may be nil, asks for [AnyText].
func (s *Schema) ReadsAnyText() bool { return s != nil && len(s.Texts) == 1 && s.Texts[0] == AnyText }
