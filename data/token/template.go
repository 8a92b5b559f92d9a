package token

// The post-processor says which special tokens go around a text. BERT's template is "[CLS] A [SEP]",
// where A stands for the text. Templates for pairs of texts are not read.

import "encoding/json"

type templateJSON struct {
	Type          string
	Single        []struct{ SpecialToken, Sequence *struct{ ID string } }
	SpecialTokens map[string]struct{ IDs []int32 } `json:"special_tokens"`
	CLS, SEP      [2]json.RawMessage               // a token and its id
}

func (t *Tokenizer) setTemplate(j *templateJSON) error {
	switch j.Type {
	case "BertProcessing", "RobertaProcessing":
		t.before, t.after = []int32{none}, []int32{none}
		if json.Unmarshal(j.CLS[1], &t.before[0]) != nil || json.Unmarshal(j.SEP[1], &t.after[0]) != nil {
			return damaged("%s lacks the id of cls or sep", j.Type)
		}
	case "TemplateProcessing":
		if err := t.readTemplate(j); err != nil {
			return err
		}
	default:
		return unsupported("the post-processor %.40q", j.Type)
	}
	for _, ids := range [][]int32{t.before, t.after} {
		for _, id := range ids {
			if id < 0 || id >= maxID {
				return damaged("a special token has the id %d", id)
			}
			t.size = max(t.size, int(id)+1)
		}
	}
	return nil
}

func (t *Tokenizer) readTemplate(j *templateJSON) error {
	side := &t.before
	for _, item := range j.Single {
		switch {
		case item.SpecialToken != nil:
			token, found := j.SpecialTokens[item.SpecialToken.ID]
			if !found {
				return damaged("the template's token %.40q has no id", item.SpecialToken.ID)
			}
			if t.specials()+len(token.IDs) > maxSpecials {
				return unsupported("a template of more than %d tokens", maxSpecials)
			}
			*side = append(*side, token.IDs...)
		case item.Sequence != nil && item.Sequence.ID == "A" && side == &t.before:
			side = &t.after
		default:
			return unsupported("a template with anything but special tokens and one text")
		}
	}
	if side == &t.before {
		return damaged("the template has no place for the text")
	}
	return nil
}
