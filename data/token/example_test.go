package token_test

import (
	"fmt"
	"log"

	"github.com/evenness/evenness/data/token"
)

func Example() {
	// A real model has this in its folder, as tokenizer.json.
	tokenizer, err := token.Parse([]byte(`{
		"normalizer": {"type": "Lowercase"},
		"pre_tokenizer": {"type": "BertPreTokenizer"},
		"post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
		"model": {
			"type": "WordPiece", "unk_token": "[UNK]",
			"continuing_subword_prefix": "##", "max_input_chars_per_word": 100,
			"vocab": {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "cat": 3, "dog": 4, "##s": 5, "nap": 6, ".": 7}
		}
	}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tokenizer.Encode("Cats nap. Dogs bark.", 0))
	fmt.Println(tokenizer.Encode("Cats nap. Dogs bark.", 7))
	fmt.Printf("%q\n", tokenizer.Passages("Cats nap. Dogs bark.", 7, 0))
	// Output:
	// [1 3 5 6 7 4 5 0 7 2] false
	// [1 3 5 6 7 4 2] true
	// ["Cats nap. " "Dogs bark."]
}
