// Package words makes filler text from common English words, and the nonces that keep prompts apart.
package words

import (
	"math/rand/v2"
	"strings"
	"sync"
)

// BytesPerWord is the mean length of a word with its space. Words this common are one token each in
// the tokenizers of most large models, which makes it a good first guess at bytes per token.
const BytesPerWord = 5.9

// vocabulary has no number words, which could pass for the answer to a question.
const vocabulary = `able about above across after again air always animal answer apple area arm around art autumn
baby back ball bank basket beach bear bed before begin behind bell below better between bird black blue board boat
body book bottle bottom box branch bread bridge bright bring brother brown build busy butter cake call camp candle
captain car card care carry castle cat center chair chance change cheese child circle city class clean clear climb
clock close cloud coast coat coffee cold color come common cook copper corn corner cotton country cover cream cross
crowd cup dance dark day deep desert desk dinner doctor dog door down draw dream dress drink drive dry dust early
earth east easy edge egg empty engine enough evening every face fair fall family farm fast father field find finger
fire fish flag floor flower fly follow food foot forest fresh friend front fruit full game garden gate gentle gift
give glass gold good grain grass great green ground group grow guest hair hall hand happy harbor hard hat head hear
heart heavy help high hill history hold home honey hope horse hotel hour house ice idea inside iron island jacket
journey jump keep key kind king kitchen lake lamp land large late laugh leaf learn leave lemon letter level light
line lion listen little live long look low machine make map market meet metal middle milk minute mirror moment money
month moon morning mother mountain move music name narrow near never new night noise north ocean office often old
open orange outside over page paint paper park party path people pepper piano picture piece place plain plant plate
play pocket point pool quick quiet rabbit radio rain reach read ready red rest rice rich ride ring rise river road
rock roof room root rope round run sail salt sand school sea season seat seed shadow shape sheep shell ship shirt
shoe shop shore short silver simple sing sister sky sleep slow small smile smoke snow soft song sound soup south
space speak spring square stand star station steam steel step still stone storm story stream street strong sugar
summer sun sweet table tall tea teacher thick thin think tiger time today together tower town train travel tree
truck turn under valley village visit voice wait walk wall warm wash watch water wave weather week west wheel white
wide wild wind window wing winter wood wool work world write yard year yellow young`

var list = sync.OnceValue(func() []string { return strings.Fields(vocabulary) })

// Pick returns a random word.
func Pick(random *rand.Rand) string {
	all := list()
	return all[random.IntN(len(all))]
}

// Fill writes whole words, each after a space, as near to size bytes as they come.
// From the same random state, a smaller size gives a prefix of the same text.
func Fill(text *strings.Builder, random *rand.Rand, size int) {
	all := list()
	for size > 0 {
		word := all[random.IntN(len(all))]
		if 2*size <= len(word) {
			return
		}
		text.WriteByte(' ')
		text.WriteString(word)
		size -= len(word) + 1
	}
}
