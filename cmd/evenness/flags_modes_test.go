package main

// This file holds the tables of TestEveryFlagDoesSomething. $NAME is a file of flagTestFiles.

// preparations make the models and the collection.
var preparations = []string{
	"fit $numbers -o $metric --columns x,y,z --steps 2",
	"fit $numbers -o $metric2 --columns x,y,z --steps 2 --check=false --components 2",
	"fit $numbers -o $metric3 --columns x,y,z --steps 1 --check=false --components 2",
	"fit $texts -o $text-metric --text text --ignore who,when,kind --steps 2 --check=false --components 3",
	"fit $numbers -o $query-metric --columns x,y,z --queries $more-numbers --pairs $judged --query-only --steps 9" +
		" --check=false",
	"fit $texts -o $autoencoder --text text --ignore who,when,kind --steps 2 --method autoencoder --components 3",
	"fit " + encoded + " -o $encoder-metric --check=false" + few,
	"index add $index $numbers --model $metric --meta kind",
	"index add $large $many",
	"index add $meanings $texts --text text --meta kind --encoder " + randomEncoder,
	"match $texts --columns text,who --save $matcher",
	"lm train $plain -o $lm --hidden 2 --steps 1",
	"lm train $plain -o $lm2 --hidden 3 --steps 1 --chars",
	"cloze train $stories -o $reader --hidden 2 --steps 1",
	"cloze train $stories -o $reader2 --hidden 3 --steps 1",
}

// flagValues has the values to try for a flag, where its type does not tell.
var flagValues = map[string]string{
	"o": "OUT/other.csv", "html": "OUT/page", "run": "OUT/run", "dir": "OUT/study", "shard": "1/3 2/3",
	"model": "$metric2 $lm2 $reader2 $matcher", "init": "$metric3", "embedded": "$plain",
	"gallery": "$gaps $more-texts $more-numbers $numbers", "queries": "$numbers $more-texts $texts",
	"pairs": "$judged $pairs", "test-pairs": "$pairs $judged", "first-row": "0 1",
	"labels": "$labels", "gallery-labels": "$labels", "test-labels": "$labels",
	"valid": "$held2 $stories3", "vectors": "$vectors2 $vectors", "items-of": "$more-long",

	"label": "kind", "id": "when", "group": "who", "time": "when", "text": "kind", "categorical": "kind x",
	"columns": "x,y who", "ignore": "x text", "meta": "who", "item": "kind", "value": "when",
	"header": "no", "label-separator": "+", "text-separator": "o",

	"encoder": "../../dml/transformer/testdata/mpnet", "query-prefix": "new,", "document-prefix": "old,",
	"filter": "kind>1", "meaning": "0.9",

	"where": "kind=1", "where-label": "a1+b1", "query": "0,0,0 word1", "prompt": "word1", "class": "a1+b1",
	"methods": "none l2", "sample": "5", "effort": "0.1", "k": "2", "top": "2", "frequent": "20", "trials": "3",
	"seeds": "2", "folds": "3", "batch": "5", "steps": "5 1", "vocabulary": "4", "min-count": "1 40",
	"reject": "0.9", "balance": "0 1",
	"clip": "0.001", "reg-every": "2", "average": "2", "window": "1", "ngrams": "3", "reg": "l2",

	"candidates": "$pairs $judged", "truth": "$judged $labels", "review": "OUT/unsure", "save": "OUT/matcher",

	"budget": "1ns", "checkpoint": "$plain", "checkpoint-every": "0s", "format": "csv",
}

// inputFlags say how to read a table. A verb whose model settles that may do no more than refuse them.
var inputFlags = []string{
	"label", "id", "group", "time", "text", "categorical", "columns", "ignore", "labels", "gallery-labels",
	"label-separator", "fill-missing", "header", "first-row",
}

// shownByRefusal names the flags that leave a finished run's JSON and files as they are. They must
// refuse the value above, and other tests show them at work.
var shownByRefusal = []string{"budget", "checkpoint", "checkpoint-every", "resume", "format", "embedded"}

// shownElsewhere names the flags that only make a refused file acceptable, or overrule a check.
// Other tests show them at work.
var shownElsewhere = []string{"fill-missing", "replace", "keep-tuned"}

const (
	few      = " --steps 2 --batch 8 --components 2"
	fitted   = " -o OUT/model --check=false" + few
	tuned    = " -o OUT/model --trials 1 --folds 2" + few
	compared = " --methods uer --trials 1 --seeds 1"
	words    = "$texts --text text --ignore who,when,kind"
	encoded  = words + " --tokens words --encoder " + randomEncoder

	tinyLSTM = " --hidden 2 --batch 2 --epochs 2 --decay 0.5 --decay-after 1"
	tinyLM   = tinyLSTM + " --batch 8 --unroll 12"
	overfit  = " --epochs 4 --rate 0.5 --optimizer adam" // so that validation gets worse, and --patience counts
)

var modes = map[string][]mode{
	"demo": {{}},
	"fit": {
		{args: "$gaps --fill-missing -o OUT/model" + few},
		{args: words + " --tokens words" + fitted, sameInput: true},
		{args: encoded + fitted, sameInput: true},
		{args: encoded + " --queries $more-texts --pairs $judged" + fitted, sameInput: true},
		{args: "$numbers --pairs $pairs" + fitted},
		{args: words + " --pairs $pairs --tokens words" + fitted, sameInput: true},
		{args: words + " --queries $more-texts --pairs $judged --tokens words" + fitted},
		{args: "$numbers --queries $more-numbers --pairs $judged --query-only" + fitted + " --components 6",
			idle:      "project", // A square matrix is not centred.
			sameInput: true},
		{args: "$numbers --init $metric2 --holdout 0.3" + fitted, idle: "id"}, // No row is shown.
		{args: "$numbers --loss pair --reg none" + fitted, sameInput: true},
		{args: "$numbers --paper" + fitted, sameInput: true},
		{args: "$numbers --method gmml -o OUT/model", sameInput: true},
		{args: words + " --method autoencoder" + fitted, sameInput: true},
		{args: words + " --method rbm" + fitted, sameInput: true},
		{args: words + " --method topic" + fitted, sameInput: true},
		{args: "$numbers --method ensemble" + fitted, sameInput: true},
	},
	"tune": {
		{args: "$gaps --fill-missing --dir OUT/trials" + tuned + " --trials 2"},
		{args: encoded + " --queries $more-texts --pairs $judged" + tuned,
			idle:      "deep", // One trial does not reach a hidden layer.
			sameInput: true},
	},
	"compare": {
		{args: "$numbers" + compared + few, sameInput: true},
		{args: "$gaps $more-numbers --fill-missing --loss pair --dir OUT/trials" + compared + few},
		{args: encoded + " $more-texts --queries $texts --pairs $judged --test-pairs $judged" +
			compared + few, sameInput: true},
	},
	"predict": {
		{args: "$gaps --fill-missing --model $metric"},
		{args: "$gaps --fill-missing --model $metric --gallery $more-numbers"},
		{args: "$texts --model $autoencoder"},
	},
	"search": {
		{args: "$gaps --fill-missing --model $metric --gallery $more-numbers"},
		{args: "--query word0 --model $text-metric --gallery $more-texts"},
		{args: "$numbers --gallery $more-numbers"},
		{args: "--query word0 --gallery $more-texts --encoder " + randomEncoder, sameInput: true},
	},
	"embed": {
		// Most of these embed queries as they do documents. Only a shard writes to --dir.
		{args: "$gaps --fill-missing --model $metric -o OUT/rows.csv", idle: "as dir"},
		{args: "$numbers --model $query-metric -o OUT/rows.npy --shard 1/2", sameInput: true},
		{args: "$plain -o OUT/rows.npy --encoder " + randomEncoder, idle: "as dir query-prefix", sameInput: true},
		{args: "$plain -o OUT/rows.npy --as queries --encoder " + randomEncoder,
			idle: "as dir document-prefix", sameInput: true},
	},
	"eval": {
		{args: "$gaps --fill-missing --model $metric", idle: "id"}, // No row is shown.
		{args: "$numbers --gallery $more-numbers"},
		{args: "$numbers --model $metric --pairs $pairs"},
		{args: "$numbers --model $metric --pairs $judged --gallery $more-numbers"},
		{args: "$texts --pairs $judged --gallery $more-texts --encoder " + randomEncoder, sameInput: true},
	},
	"report": {
		{args: "$gaps --fill-missing --model $metric -o OUT/page"},
		{args: "$numbers --model $metric -o OUT/page --pairs $judged --gallery $more-numbers"},
	},
	"index add": {
		{args: "OUT/new $numbers", idle: "compact replace"}, // No id is taken.
		{args: "OUT/index $gaps", idle: "replace fill-missing"},
		{args: "OUT/new $plain --encoder " + randomEncoder, idle: "compact replace", sameInput: true},
	},
	"index search": {
		{args: "$index $gaps", idle: "exact effort fill-missing"}, // A small collection is searched exactly.
		{args: "$index --query 1,1,1", idle: "exact effort"},
		{args: "$large $few -k 100", sameInput: true},
		{args: "$meanings --query word0", idle: "exact effort", sameInput: true},
	},
	"match": {
		{args: "$texts --ignore when -o OUT/rows.csv --review OUT/review.csv"},
		// With every column, no row has two matches.
		{args: "$texts -o OUT/rows.csv --review OUT/review.csv", idle: "one-to-one", sameInput: true},
		{args: "$texts $more-texts --pairs $judged -o OUT/rows.csv --encoder " + randomEncoder, sameInput: true},
	},
	"index move":    {{args: "OUT/index --model $metric3"}, {args: "OUT/meanings --encoder " + randomEncoder}},
	"export":        {{args: "$encoder-metric -o OUT/folder"}},
	"index delete":  {{args: "OUT/index r1"}},
	"index info":    {{args: "$large"}},
	"vectors train": {{args: "$plain $plain $plain -o OUT/vectors --width 2"}},
	"vectors eval":  {{args: "$ratings --vectors $vectors"}},
	"temporal":      {{args: "$long -o OUT/wide --dates day-first"}},
	"lm train": {
		{args: "$plain -o OUT/model --preset ptb-small" + tinyLM},
		{args: "$plain -o OUT/model --reg dropout" + tinyLM},
		{args: "$plain -o OUT/model --reg l1" + tinyLM},
		{args: "$plain -o OUT/model --valid $held --reg uer --patience 0" + tinyLM + overfit},
	},
	"lm eval":    {{args: "$held --model $lm"}},
	"lm sample":  {{args: "--model $lm --length 20"}, {args: "--model $lm --length 20 --temperature 0"}},
	"lm compare": {{args: "$plain $plain2 --valid $held --patience 0 --dir OUT/trials" + tinyLM + compared + overfit}},
	"cloze train": {
		{args: "$stories -o OUT/model" + tinyLSTM},
		{args: "$stories -o OUT/model --valid $stories2 --reg uer" + tinyLSTM + overfit},
	},
	"cloze eval":    {{args: "$stories --model $reader"}},
	"cloze answer":  {{args: "$stories --model $reader"}},
	"cloze compare": {{args: "$stories $stories2 --valid $stories --dir OUT/trials" + tinyLSTM + compared + overfit}},
}
