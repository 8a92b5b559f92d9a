package feature

// This file holds the stop list for word tokens.

import (
	"strings"
	"sync"
)

// isStopWord reports whether a term is left out for being an English function word. A search keeps
// "a" and "I", for the sake of "vitamin A" and "type I".
func (t tokenizer) isStopWord(term string, search bool) bool {
	return t.tokens == WordTokens && t.separator == "" && (stopList()[term] || !search && (term == "a" || term == "i"))
}

var stopList = sync.OnceValue(func() map[string]bool {
	list := map[string]bool{}
	for word := range strings.FieldsSeq(stopWords) {
		list[word] = true
	}
	return list
})

// stopWords are English function words. They are not hashed either, so a saved model depends on this list.
const stopWords = `
an the this that these those each every either neither another other others such same own
all any both few fewer many much more most less least several some enough none no nor not only
me my mine myself we us our ours ourselves you your yours yourself yourselves
he him his himself she her hers herself it its itself they them their theirs themselves oneself
anybody anyone anything everybody everyone everything nobody nothing somebody someone something
who whom whose which what whoever whomever whichever whatever
when where why how whenever wherever however whence whither whereas whereby wherein whereupon
am is are was were be been being have has had having do does did doing done
can cannot could may might must shall should will would ought
become becomes became becoming seem seems seemed seeming get gets got made go put take give see
aren couldn didn doesn don hadn hasn haven isn mustn shouldn wasn weren wouldn ll ve re
about above across after against along alongside amid among amongst around as at
before behind below beneath beside besides between beyond by despite down during except
for from in inside into near of off on onto out outside over per since
than through throughout thru till to toward towards under underneath unlike until up upon
versus via with within without
and or but so yet if unless because although though while whilst whether lest
again ago almost alone already also always anyhow anyway anywhere away back else elsewhere
even ever everywhere further furthermore hence here hereafter hereby herein indeed instead just
likewise maybe meanwhile moreover mostly namely never nevertheless next nonetheless now nowhere
often once otherwise perhaps quite rather really somehow sometime sometimes somewhat somewhere
soon still then thence there thereafter thereby therefore therein thereof thereupon thus
together too very well afterwards beforehand former formerly latter last please
one two three four five six seven eight nine ten eleven twelve twenty hundred first third
eg ie etc
`
